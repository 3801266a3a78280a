// Sources: LIKWID's src/calculator.c, PAPI's src/papi_preset.c, perf's util/expr.l.
#include "eventdb/derived/formula_tokens.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

namespace evcheck::derived {
namespace {

char char_at(std::string_view text, std::size_t at) {
    return at < text.size() ? text[at] : '\0';
}

std::size_t digits_end(std::string_view text, std::size_t at) {
    while (is_digit(char_at(text, at))) {
        ++at;
    }
    return at;
}

std::size_t number_length(std::string_view text, Dialect dialect) {
    std::size_t end = digits_end(text, 0);
    if (dialect == Dialect::papi) {
        return end;
    }
    if (char_at(text, end) == '.' && (end > 0 || is_digit(char_at(text, 1)))) {
        end = digits_end(text, end + 1);
    }
    const bool is_perf = dialect == Dialect::perf;
    if (end > 0 && is_one_of(char_at(text, end), is_perf ? "e" : "eE")) {
        const std::size_t digits =
            end + (is_one_of(char_at(text, end + 1), is_perf ? "-" : "+-") ? 2 : 1);
        end = is_digit(char_at(text, digits)) ? digits_end(text, digits) : end;
    }
    return end;
}

std::size_t word_length(std::string_view text, Dialect dialect) {
    const bool is_perf = dialect == Dialect::perf;
    if (!is_perf && !is_alnum(text[0]) && text[0] != '_') {
        return dialect == Dialect::papi && text[0] == '#' ? 1 : 0;
    }
    if (!is_perf && is_digit(text[0])) {
        return 0;
    }
    const bool is_literal = text[0] == '#';
    // LIKWID's variable is the counter with its options: CBOX0C0:STATE=0x3F.
    const std::string_view extra = is_literal                   ? "_.-"
                                   : is_perf                    ? "_.:@?"
                                   : dialect == Dialect::likwid ? "_:="
                                                                : "_.";
    std::size_t end = is_literal ? 1 : 0;
    for (;; ++end) {
        if (is_perf && char_at(text, end) == '\\' && is_one_of(char_at(text, end + 1), "-,=")) {
            ++end;
        } else if (!is_alnum(char_at(text, end)) && !is_one_of(char_at(text, end), extra)) {
            return is_literal && end == 1 ? 0 : end;
        }
    }
}

std::size_t sign_length(std::string_view text, Dialect dialect) {
    switch (dialect) {
    case Dialect::likwid:
        return is_one_of(text[0], "+-*/%^(),") ? 1 : 0;
    case Dialect::papi:
        return is_one_of(text[0], "+-*/()") ? 1 : 0;
    case Dialect::perf:
        return is_one_of(text[0], "|^&<>-+*/%(),") ? 1 : 0;
    case Dialect::intel:
        break;
    }
    if (!is_one_of(text[0], "<>=!&|*")) {
        return is_one_of(text[0], "-+/%(),[]") ? 1 : 0;
    }
    // Intel's files write "> =" for ">=" throughout.
    for (const std::string_view sign : {"> =", "< =", ">=", "<=", "==", "!=", "&&", "||", "**"}) {
        if (text.starts_with(sign)) {
            return sign.size();
        }
    }
    return is_one_of(text[0], "<>&|*") ? 1 : 0;
}

} // namespace

Token take_token(std::string_view& rest, Dialect dialect) {
    for (; !rest.empty(); rest.remove_prefix(1)) {
        if (rest[0] == ' ' && dialect != Dialect::papi) {
            continue;
        }
        const auto take = [&](TokenKind kind, std::size_t length) {
            const Token token{kind, rest.substr(0, length)};
            rest.remove_prefix(length);
            return token;
        };
        if (const std::size_t sign = sign_length(rest, dialect); sign > 0) {
            return take(TokenKind::sign, sign);
        }
        const std::size_t number = number_length(rest, dialect);
        const std::size_t word = word_length(rest, dialect);
        if (dialect == Dialect::likwid && contains_ignoring_case(rest.substr(0, number), "e") &&
            is_one_of(char_at(rest, number), "+-")) {
            throw FormulaError(fmt::format("LIKWID reads the '{}' after {} as part of that number",
                                           rest[number], rest.substr(0, number)));
        }
        if (number > 0 || word > 0) {
            return number >= word ? take(TokenKind::number, number) : take(TokenKind::word, word);
        }
        // perf drops whatever it does not know.
        if (dialect != Dialect::perf &&
            (dialect == Dialect::papi || !is_one_of(rest[0], " \t\n"))) {
            const bool is_visible = rest[0] > ' ' && rest[0] <= '~';
            throw FormulaError(is_visible ? fmt::format("'{}' is not an operator", rest[0])
                                          : "it contains a space or a character outside ASCII");
        }
    }
    return {TokenKind::end, rest};
}

} // namespace evcheck::derived
