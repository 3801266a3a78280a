#include "eventdb/support/text.hpp"
#include "validator/commands/shell/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::commands::shell {
namespace {

Node node_of(Node::Kind kind, Node child) {
    Node node{.kind = kind, .offset = child.offset};
    node.children.push_back(std::move(child));
    return node;
}

std::string literal_of(const Word& word) {
    std::string text;
    for (const Part& part : word.parts) {
        text += part.text.bytes;
    }
    return text;
}

bool takes_assignments(const Node& node) {
    constexpr std::array<std::string_view, 5> builtins{"export", "local", "declare", "typeset",
                                                       "readonly"};
    return node.words.empty() || std::ranges::count(builtins, literal_of(node.words.front())) != 0;
}

} // namespace

Node parse_script(const Text& script) {
    return Parser(script).whole();
}

Node Parser::whole() {
    Node node = sequence();
    if (!rest().empty()) {
        fail(at_,
             fmt::format("'{}' is out of place", printable(words(rest().substr(0, 20)).at(0))));
    }
    return node;
}

bool Parser::at_keyword(std::string_view keyword) const {
    const std::string_view text = rest();
    return text.starts_with(keyword) &&
           (text.size() == keyword.size() ||
            contains(" \t\r\n;&|()<>\\", text.substr(keyword.size(), 1)));
}

bool Parser::take_keyword(std::string_view keyword) {
    return at_keyword(keyword) && take(keyword);
}

Node Parser::sequence_until(std::string_view closer, std::size_t opened) {
    Node node = sequence();
    if (!(closer == ")" ? take(closer) : take_keyword(closer))) {
        fail(opened, fmt::format("'{}' is missing from the construct that starts here", closer));
    }
    return node;
}

Node Parser::sequence() {
    const Nesting nesting(*this);
    constexpr std::array<std::string_view, 8> closers{"then", "else", "elif", "fi",
                                                      "do",   "done", "esac", "}"};
    Node node{.offset = span(at_).begin};
    for (skip_lines(); !rest().empty(); skip_lines()) {
        if (rest().starts_with(')') || rest().starts_with(";;") || rest().starts_with(";&") ||
            std::ranges::any_of(closers, [&](auto keyword) { return at_keyword(keyword); })) {
            break;
        }
        node.children.push_back(alternatives());
        skip_blanks();
        if (!rest().starts_with(";;") && !rest().starts_with(";&") && !take(";") && take("&")) {
            node.children.back() = node_of(Node::Kind::subshell, std::move(node.children.back()));
        }
    }
    return node;
}

Node Parser::alternatives() {
    Node node = pipeline();
    unsigned changes = 0;
    for (skip_blanks(); rest().starts_with("&&") || rest().starts_with("||"); skip_blanks()) {
        const Node::Kind kind = rest().front() == '&' ? Node::Kind::both : Node::Kind::either;
        if (node.kind != kind) {
            if (++changes > 100) {
                fail(at_, "&& and || alternate more than 100 times");
            }
            node = node_of(kind, std::move(node));
        }
        at_ += 2;
        skip_lines();
        node.children.push_back(pipeline());
    }
    return node;
}

Node Parser::pipeline() {
    bool negated = false;
    for (; take_keyword("!"); skip_blanks()) {
        negated = !negated;
    }
    Node node = node_of(Node::Kind::subshell, command());
    for (skip_blanks(); !rest().starts_with("||") && (take("|&") || take("|")); skip_blanks()) {
        node.children.back().is_piped = true;
        skip_lines();
        node.children.push_back(command());
    }
    Node result = node.children.size() == 1 ? std::move(node.children.front()) : std::move(node);
    return negated ? node_of(Node::Kind::negation, std::move(result)) : result;
}

Node Parser::command() {
    const Nesting nesting(*this);
    const std::size_t start = at_;
    if (take_keyword("time") || take_keyword("coproc")) {
        skip_blanks();
    }
    std::optional<Node> node = compound();
    if (!node) {
        at_ = start;
        return simple_command();
    }
    node->offset = span(start).begin;
    for (skip_blanks(); redirection(*node); skip_blanks()) {
    }
    return std::move(*node);
}

std::optional<Node> Parser::compound() {
    const std::size_t start = at_;
    if (rest().starts_with("((")) {
        skip_balanced('(', ')');
        if (source_.bytes[at_ - 2] == ')') { // arithmetic, which may assign to any name in it
            return Node{.kind = Node::Kind::repeat,
                        .name = source_.bytes.substr(start, at_ - start)};
        }
        at_ = start;
    }
    if (take("(")) {
        return node_of(Node::Kind::subshell, sequence_until(")", start));
    }
    if (take_keyword("{")) {
        return sequence_until("}", start);
    }
    if (take_keyword("if")) {
        return if_command(start);
    }
    if (take_keyword("while") || take_keyword("until")) {
        Node node = node_of(Node::Kind::repeat, sequence());
        node.children.push_back(loop_body(start));
        return node;
    }
    if (take_keyword("for") || take_keyword("select")) {
        return for_command(start);
    }
    if (take_keyword("case")) {
        return case_command(start);
    }
    if (take_keyword("function")) {
        skip_blanks();
        return function(literal_of(word().value_or(Word{})));
    }
    return at_keyword("[[") ? std::optional(test_command(start)) : std::nullopt;
}

Node Parser::if_command(std::size_t start) {
    Node node{.kind = Node::Kind::branches};
    do {
        node.children.push_back(sequence_until("then", start));
        node.children.push_back(sequence());
    } while (take_keyword("elif"));
    take_keyword("else");
    node.children.push_back(sequence_until("fi", start));
    return node;
}

Node Parser::loop_body(std::size_t start) {
    skip_blanks();
    take(";");
    skip_lines();
    if (take_keyword("{")) {
        return sequence_until("}", start);
    }
    if (!take_keyword("do")) {
        fail(start, "'do' is missing from the construct that starts here");
    }
    return sequence_until("done", start);
}

Node Parser::for_command(std::size_t start) {
    Node node{.kind = Node::Kind::each};
    skip_blanks();
    if (const std::size_t open = at_; rest().starts_with("((")) {
        skip_balanced('(', ')');
        node = {.kind = Node::Kind::repeat, .name = source_.bytes.substr(open, at_ - open)};
    } else {
        node.name = take_name();
        skip_lines();
        if (!take_keyword("in")) {
            Part arguments{.kind = Part::Kind::parameter, .quoted = true, .name = "@"};
            arguments.text.append("$@", span(at_));
            node.words.push_back({{std::move(arguments)}, span(at_)});
        } else {
            for (skip_blanks(); auto item = word(); skip_blanks()) {
                node.words.push_back(std::move(*item));
            }
        }
    }
    node.children.push_back(loop_body(start));
    return node;
}

Node Parser::case_command(std::size_t start) {
    Node node{.kind = Node::Kind::cases};
    skip_blanks();
    node.words.push_back(word().value_or(Word{}));
    skip_lines();
    take_keyword("in");
    for (skip_lines(); !take_keyword("esac"); skip_lines()) {
        std::vector<Word> patterns;
        take("(");
        do {
            skip_blanks();
            patterns.push_back(word().value_or(Word{}));
            skip_blanks();
        } while (take("|"));
        if (!take(")")) {
            fail(start, "'esac', or a pattern's ')', is missing from the case that starts here");
        }
        node.children.push_back(sequence());
        node.children.back().words = std::move(patterns);
        if (take(";;&") || take(";&")) {
            node.name = "falls through";
        }
        take(";;");
    }
    return node;
}

Node Parser::function(std::string name) {
    skip_blanks();
    if (const std::size_t open = at_; take("(")) {
        skip_blanks();
        if (!take(")")) {
            fail(open, "'(' is out of place");
        }
    }
    skip_lines();
    Node node = node_of(Node::Kind::function, command());
    node.name = std::move(name);
    return node;
}

/// Between [[ and ]], operators and parentheses are words.
Node Parser::test_command(std::size_t start) {
    Node node{.kind = Node::Kind::simple};
    for (bool closed = false; !closed; skip_blanks()) {
        skip_lines();
        if (rest().empty()) {
            fail(start, "']]' is missing from the construct that starts here");
        }
        closed = at_keyword("]]");
        std::optional<Word> next = word();
        if (!next) {
            next.emplace();
            add_byte(next->parts, Quotes::none, 1);
        }
        node.words.push_back(std::move(*next));
    }
    return node;
}

Node Parser::simple_command() {
    const std::size_t start = at_;
    Node node{.kind = Node::Kind::simple, .offset = span(start).begin};
    for (;; skip_blanks()) {
        if (redirection(node)) {
            continue;
        }
        if (auto assigned = takes_assignments(node) ? assignment() : std::nullopt) {
            node.assignments.push_back(std::move(*assigned));
        } else if (auto next = word()) {
            node.words.push_back(std::move(*next));
        } else {
            break;
        }
    }
    if (node.words.size() == 1 && rest().starts_with('(')) {
        return function(literal_of(node.words.front()));
    }
    if (at_ == start || rest().starts_with('(')) {
        fail(at_, rest().empty()
                      ? "a command is missing at the end"
                      : fmt::format("'{}' is out of place", printable(rest().substr(0, 1))));
    }
    return node;
}

std::optional<Assignment> Parser::assignment() {
    const std::size_t start = at_;
    Assignment assigned{.name = take_name()};
    const std::size_t close = rest().substr(0, 200).find(']');
    if (rest().starts_with('[') && close != std::string_view::npos) {
        const std::size_t length = rest().substr(close).starts_with("]]") ? close : close - 1;
        assigned.index = rest().substr(1, length);
        at_ += length + 2;
    }
    assigned.appends = take("+");
    if (assigned.name.empty() || is_digit(assigned.name.front()) || !take("=")) {
        at_ = start;
        return std::nullopt;
    }
    assigned.is_array = take("(");
    if (!assigned.is_array) {
        assigned.words.push_back(word().value_or(Word{}));
        return assigned;
    }
    for (skip_lines(); auto item = word(); skip_lines()) {
        assigned.words.push_back(std::move(*item));
    }
    if (!take(")")) {
        fail(start, "')' is missing from the construct that starts here");
    }
    return assigned;
}

bool Parser::redirection(Node& node) {
    const std::size_t start = at_;
    if (rest().starts_with("<(") || rest().starts_with(">(") || placeholder_length() != 0) {
        return false;
    }
    at_ += std::min(rest().find_first_not_of("0123456789"), rest().size());
    constexpr std::array<std::string_view, 12> symbols{"<<<", "<<-", "<<", "&>>", "&>", ">>",
                                                       ">&",  "<&",  "<>", ">|",  "<",  ">"};
    const auto* symbol = std::ranges::find_if(symbols, [&](auto each) { return take(each); });
    if (symbol == symbols.end()) {
        at_ = start;
        return false;
    }
    skip_blanks();
    std::optional<Word> target = word();
    if (!target) {
        fail(start, fmt::format("a file name is missing after '{}'", *symbol));
    }
    if (*symbol == "<<" || *symbol == "<<-") {
        node.redirections.push_back(std::make_shared<Word>());
        documents_.push_back({node.redirections.back(), literal_of(*target),
                              std::ranges::any_of(target->parts, &Part::quoted)});
    } else {
        node.redirections.push_back(std::make_shared<Word>(std::move(*target)));
    }
    return true;
}

} // namespace evcheck::commands::shell
