#include "eventdb/support/text.hpp"
#include "validator/commands/shell/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace evcheck::commands::shell {
namespace {

constexpr unsigned deepest_nesting = 100;
constexpr std::string_view word_ends = " \t\r\n|&;<>()";

bool starts_with_any(std::string_view text, std::string_view set) {
    return !text.empty() && set.find(text.front()) != std::string_view::npos;
}

} // namespace

/// Of a manual's "<pid>", if one comes next; else 0.
std::size_t Parser::placeholder_length() const {
    const std::string_view text = rest();
    const std::size_t close = text.substr(0, 40).find('>');
    if (!text.starts_with('<') || close == std::string_view::npos || !is_alnum(text[1]) ||
        !is_alnum(text[close - 1])) {
        return 0;
    }
    const bool plain = std::ranges::all_of(text.substr(1, close - 1), [](char c) {
        return is_alnum(c) || c == '_' || c == '-' || c == ' ';
    });
    return plain && (close + 1 == text.size() || !is_alnum(text[close + 1])) ? close + 1 : 0;
}

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
    if (++parser.depth_ > deepest_nesting) {
        parser.fail(parser.at_, fmt::format("the nesting is deeper than {}", deepest_nesting));
    }
}

bool Parser::take(std::string_view symbol) {
    const bool found = rest().starts_with(symbol);
    at_ += found ? symbol.size() : 0;
    return found;
}

Origin Parser::span(std::size_t from) const {
    if (source_.origins.empty()) {
        return {};
    }
    Origin origin = source_.origins[std::min(from, source_.origins.size() - 1)];
    origin.end = at_ > from ? source_.origins[at_ - 1].end : origin.begin;
    origin.bare = true;
    return origin;
}

void Parser::fail(std::size_t at, const std::string& cause) const {
    throw SyntaxError(span(at).begin, cause);
}

bool Parser::skip_continuation() {
    return take("\\\n") || take("\\\r\n");
}

void Parser::skip_blanks() {
    while (take(" ") || take("\t") || take("\r") || skip_continuation()) {
    }
    if (rest().starts_with('#')) {
        at_ += std::min(rest().find('\n'), rest().size());
    }
}

void Parser::skip_lines() {
    for (skip_blanks(); take("\n"); skip_blanks()) {
        read_documents();
    }
}

void Parser::skip_balanced(char open, char close) {
    const std::size_t start = at_;
    for (unsigned depth = 0; at_ < source_.bytes.size();) {
        const char c = source_.bytes[at_++];
        depth += c == open ? 1 : 0;
        if (c == close && --depth == 0) {
            return;
        }
    }
    fail(start, fmt::format("a closing {} is missing", close));
}

std::string Parser::take_name() {
    const std::size_t start = at_;
    while (!rest().empty() && (is_alnum(rest().front()) || rest().front() == '_')) {
        ++at_;
    }
    return source_.bytes.substr(start, at_ - start);
}

std::optional<Word> Parser::word() {
    const std::size_t start = at_;
    Word word;
    while (true) {
        read_parts(word.parts, Quotes::none, word_ends);
        const std::size_t from = at_;
        Part part{.kind = Part::Kind::opaque};
        if (const std::size_t length = placeholder_length(); length != 0) {
            at_ += length;
        } else if (rest().starts_with("<(") || rest().starts_with(">(")) {
            ++at_;
            part.body = parenthesised();
        } else if (at_ > start && rest().starts_with('(') &&
                   starts_with_any(source_.bytes.substr(at_ - 1, 1), "@?*+!")) {
            skip_balanced('(', ')'); // an extended pattern
        } else {
            break;
        }
        part.text.append(part.body ? "<(...)" : source_.bytes.substr(from, at_ - from), span(from));
        word.parts.push_back(std::move(part));
    }
    word.origin = span(start);
    return at_ == start ? std::nullopt : std::optional(std::move(word));
}

/// The last of the next `written` bytes is the value; one before it is a backslash.
void Parser::add_byte(std::vector<Part>& parts, Quotes quotes, std::size_t written) {
    const bool quoted = quotes != Quotes::none || written > 1;
    if (parts.empty() || parts.back().kind != Part::Kind::literal ||
        parts.back().quoted != quoted) {
        parts.push_back({.quoted = quoted});
    }
    at_ += written;
    Origin origin = span(at_ - written);
    origin.in_single = origin.in_single || quotes == Quotes::single;
    origin.in_double = origin.in_double || quotes == Quotes::twin;
    origin.bare = quotes == Quotes::none;
    parts.back().text.append(std::string_view(source_.bytes).substr(at_ - 1, 1), origin);
}

void Parser::read_quoted(std::vector<Part>& parts, Quotes quotes) {
    const std::size_t start = at_;
    const bool escapes = take("$") && quotes == Quotes::single;
    const std::string mark(1, source_.bytes[at_++]);
    if (rest().starts_with(mark)) {
        parts.push_back({.quoted = true});
    }
    if (quotes == Quotes::twin) {
        read_parts(parts, quotes, mark);
    }
    while (!rest().empty() && !rest().starts_with(mark)) {
        const bool escaped = escapes && rest().size() > 1 && rest().front() == '\\';
        add_byte(parts, quotes, escaped ? 2 : 1);
        if (char& last = parts.back().text.bytes.back(); escaped && (last == 'n' || last == 't')) {
            last = last == 'n' ? '\n' : '\t';
        }
    }
    if (!take(mark)) {
        fail(start, fmt::format("a closing {} is missing", mark));
    }
}

void Parser::read_parts(std::vector<Part>& parts, Quotes quotes, std::string_view ends) {
    const Nesting nesting(*this);
    while (!rest().empty() && !starts_with_any(rest(), ends)) {
        const std::string_view text = rest();
        const bool open = quotes == Quotes::none;
        if (skip_continuation()) {
            continue;
        }
        if (text.front() == '\\' && text.size() > 1 &&
            (open ||
             starts_with_any(text.substr(1), quotes == Quotes::twin ? "$`\\\"}" : "$`\\"))) {
            add_byte(parts, quotes, 2);
        } else if (open && (text.starts_with('\'') || text.starts_with("$'"))) {
            read_quoted(parts, Quotes::single);
        } else if ((open && text.starts_with("$\"")) ||
                   (quotes != Quotes::document && text.starts_with('"'))) {
            read_quoted(parts, Quotes::twin);
        } else if (text.starts_with('`') ||
                   (text.starts_with('$') && text.size() > 1 &&
                    (is_alnum(text[1]) || starts_with_any(text.substr(1), "_{(@*#?$!-")))) {
            parts.push_back(expansion(quotes));
        } else {
            add_byte(parts, quotes, 1);
        }
    }
}

Part Parser::expansion(Quotes quotes) {
    const std::size_t start = at_;
    Part part{.kind = Part::Kind::parameter, .quoted = quotes != Quotes::none};
    if (take("`")) {
        part.body = backquoted();
    } else if (++at_; rest().starts_with("((")) {
        skip_balanced('(', ')');
        part.kind = Part::Kind::opaque;
    } else if (rest().starts_with('(')) {
        part.body = parenthesised();
    } else if (take("{")) {
        read_braced(part, quotes);
    } else if (is_digit(rest().front()) || starts_with_any(rest(), "@*#?$!-")) {
        part.name = source_.bytes[at_++];
    } else {
        part.name = take_name();
    }
    part.kind = part.body ? Part::Kind::command : part.kind;
    Origin origin = span(start);
    origin.in_double = origin.in_double || quotes == Quotes::twin;
    origin.bare = quotes == Quotes::none;
    origin.expanded = true;
    part.text.append(part.name.empty() ? "$(...)" : "$" + part.name, origin);
    return part;
}

void Parser::read_braced(Part& part, Quotes quotes) {
    const std::size_t start = at_;
    const bool is_indirect = take("!");
    if (is_indirect || take("#")) { // another variable's name, or a length
        part.kind = Part::Kind::opaque;
    }
    part.name = starts_with_any(rest(), "@*") ? source_.bytes.substr(at_++, 1) : take_name();
    if (const std::size_t open = at_; rest().starts_with('[')) {
        skip_balanced('[', ']');
        part.index = source_.bytes.substr(open + 1, at_ - open - 2);
    }
    for (const std::string_view operation : words(":- := :+ :? - = + ? ## # %% % // / :")) {
        if (take(operation)) {
            part.operation = operation;
            break;
        }
    }
    read_parts(part.operand, quotes == Quotes::none ? quotes : Quotes::twin, "}");
    if (!take("}")) {
        fail(start, "a closing } is missing");
    }
    if (is_indirect && (part.index == "@" || part.index == "*") && part.operation.empty()) {
        part.kind = Part::Kind::parameter;
        part.operation = "keys";
    }
    if (part.operation.empty() && !part.operand.empty()) {
        part.kind = Part::Kind::opaque;
    }
}

std::shared_ptr<const Node> Parser::parenthesised() {
    const std::size_t start = at_++;
    return std::make_shared<Node>(sequence_until(")", start));
}

std::shared_ptr<const Node> Parser::backquoted() {
    const std::size_t start = at_;
    Text inner;
    while (!take("`")) {
        if (rest().empty()) {
            fail(start, "a closing ` is missing");
        }
        at_ += rest().front() == '\\' && starts_with_any(rest().substr(1), "$`\\") ? 1 : 0;
        inner.append(source_.slice(at_, at_ + 1));
        ++at_;
    }
    return std::make_shared<Node>(Parser(inner, depth_).whole());
}

void Parser::read_documents() {
    for (const PendingDocument& document : std::exchange(documents_, {})) {
        const std::size_t start = at_;
        std::size_t end = at_;
        while (!rest().empty()) {
            const std::string_view line = rest().substr(0, rest().find('\n'));
            at_ += std::min(line.size() + 1, rest().size());
            if (trim(line) == document.delimiter) {
                break;
            }
            end = at_;
        }
        const Text body = source_.slice(start, end);
        document.body->parts.push_back(
            {.quoted = true, .text = document.is_literal ? body : Text{}});
        if (!document.is_literal) {
            Parser(body, depth_).read_parts(document.body->parts, Quotes::document, "");
        }
    }
}

} // namespace evcheck::commands::shell
