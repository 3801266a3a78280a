#include "eventdb/loaders/c/decision.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::c {
namespace {

constexpr std::uint64_t first_symbol = 1U << 24;
constexpr unsigned deepest_statement = 200;

/// The place after the condition of an `if` or `switch`.
std::size_t after_condition(Tokens tokens) {
    const std::size_t close = closing_bracket(tokens, 1);
    if (close <= 2 || close + 1 >= tokens.size()) {
        throw Unreadable(tokens[0], fmt::format("this '{}' is incomplete", tokens[0].text));
    }
    return close + 1;
}

} // namespace

std::uint64_t Symbols::number_of(std::string_view name) {
    auto found = numbers_.find(name);
    if (found == numbers_.end()) {
        found = numbers_.emplace(name, first_symbol + names_.size()).first;
        names_.emplace_back(found->first);
    }
    return found->second;
}

std::string_view Symbols::name_of(std::uint64_t number) const {
    return number - first_symbol < names_.size() ? names_[number - first_symbol]
                                                 : std::string_view{};
}

std::optional<std::uint64_t> Decision::get(std::string_view variable) const {
    const auto found = variables_.find(variable);
    return found == variables_.end() ? std::nullopt : found->second;
}

std::uint64_t Decision::follow(Tokens body, const Scope& constants) {
    const auto value = [&](std::string_view name) {
        return variables_.contains(name) ? get(name) : constants.value(name);
    };
    return statements(body, {value, constants.length, call_}) == Flow::returned ? result_ : 0;
}

/// A label counts as a statement.
std::size_t Decision::length_of_first(Tokens tokens, unsigned depth) {
    constexpr std::size_t most_steps = 200'000;
    if (depth + depth_ > deepest_statement || steps_ > most_steps) {
        throw Unreadable(tokens[0], "this function is too long or too deeply nested to follow");
    }
    const std::string_view word = tokens[0].text;
    if (word == "if" || word == "switch" || word == "for" || word == "while") {
        std::size_t end = after_condition(tokens);
        end += length_of_first(tokens.subspan(end), depth + 1);
        const bool has_else = word == "if" && end + 1 < tokens.size() && tokens[end].text == "else";
        return has_else ? end + 1 + length_of_first(tokens.subspan(end + 1), depth + 1) : end;
    }
    const std::string_view last = word == "case" || word == "default" ? ":" : ";";
    std::size_t end = closing_bracket(tokens, 0);
    while (word != "{" && end < tokens.size() && tokens[end].text != last) {
        end = closing_bracket(tokens, end + 1);
    }
    if (end >= tokens.size()) {
        throw Unreadable(tokens[0], "this statement has no end");
    }
    steps_ += end + 1;
    return end + 1;
}

Decision::Flow Decision::statements(Tokens tokens, const Scope& scope) {
    Flow flow = Flow::onward;
    while (!tokens.empty() && flow == Flow::onward) {
        const std::size_t length = length_of_first(tokens);
        ++depth_;
        flow = statement(tokens.first(length), scope);
        --depth_;
        tokens = tokens.subspan(length);
    }
    return flow;
}

Decision::Flow Decision::statement(Tokens tokens, const Scope& scope) {
    const std::string_view word = tokens[0].text;
    if (word == "{") {
        return statements(tokens.subspan(1, tokens.size() - 2), scope);
    }
    if (word == "if" || word == "switch") {
        const Tokens rest = tokens.subspan(after_condition(tokens));
        const std::uint64_t value =
            evaluate(tokens.subspan(1, tokens.size() - rest.size() - 1), scope);
        if (word == "switch") {
            return rest[0].text == "{" ? choose_case(rest.subspan(1, rest.size() - 2), value, scope)
                                       : Flow::onward;
        }
        const std::size_t then = length_of_first(rest);
        return statements(
            value != 0 ? rest.first(then) : rest.subspan(std::min(then + 1, rest.size())), scope);
    }
    if (word == "for" || word == "while" || word == "goto") {
        throw Unreadable(tokens[0], fmt::format("evcheck does not follow '{}'", word));
    }
    if (word == "return") {
        result_ = tokens.size() > 2 ? evaluate(tokens.subspan(1, tokens.size() - 2), scope) : 0;
        return Flow::returned;
    }
    assign(tokens.first(tokens.size() - 1), scope);
    return word == "break" ? Flow::broken : Flow::onward;
}

Decision::Flow Decision::choose_case(Tokens body, std::uint64_t value, const Scope& scope) {
    Tokens chosen;
    for (Tokens rest = body; !rest.empty();) {
        const Tokens first = rest.first(length_of_first(rest));
        rest = rest.subspan(first.size());
        if (first[0].text == "default") {
            chosen = rest;
        } else if (first[0].text == "case" && first.size() > 2) {
            // "case 1 ... 5:" is GNU's range.
            const Tokens label = first.subspan(1, first.size() - 2);
            const auto dots = std::ranges::find(label, ".", &Token::text);
            const bool is_range = dots != label.begin() && label.end() - dots > 3;
            if (value >= evaluate(is_range ? Tokens(label.begin(), dots) : label, scope) &&
                value <= evaluate(is_range ? Tokens(dots + 3, label.end()) : label, scope)) {
                chosen = rest;
                break;
            }
        }
    }
    return statements(chosen, scope) == Flow::returned ? Flow::returned : Flow::onward;
}

/// Any other statement, such as a call that prints, decides nothing.
void Decision::assign(Tokens tokens, const Scope& scope) {
    const auto equals = std::ranges::find(tokens, "=", &Token::text);
    if (tokens.end() - equals < 2 || equals == tokens.begin() || tokens[0].text == "do") {
        return;
    }
    const unsigned depth = depth_;
    std::optional<std::uint64_t> value;
    try {
        value = evaluate({equals + 1, tokens.end()}, scope);
    } catch (const Unreadable&) {
        depth_ = depth; // It matters only if a condition asks for the variable.
    }
    variables_[equals[-1].text] = value;
}

} // namespace evcheck::c
