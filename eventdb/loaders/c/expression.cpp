#include "eventdb/loaders/c/expression.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace evcheck::c {
namespace {

/// `0x80 << 24` is a negative int, which fills the upper half of a 64-bit field.
struct Integer {
    std::uint64_t bits = 0;
    bool is_long = false;
    bool is_unsigned = false;

    Integer with(std::uint64_t value) const {
        const std::uint64_t narrow =
            is_unsigned ? static_cast<std::uint32_t>(value)
                        : static_cast<std::uint64_t>(static_cast<std::int32_t>(value));
        return {is_long ? value : narrow, is_long, is_unsigned};
    }
    bool is_negative() const { return !is_unsigned && bits >> 63 != 0; }
};

Integer truth(bool holds) {
    return {holds ? 1U : 0U};
}

Integer literal_of(const Token& token) {
    const std::string text = to_lower(token.text);
    const std::size_t end = text.find_last_not_of("ul") + 1;
    const int base = text.starts_with("0x")   ? 16
                     : text.starts_with("0b") ? 2
                     : text[0] == '0'         ? 8
                                              : 10;
    const std::size_t start = base == 16 || base == 2 ? 2 : 0;
    Integer number;
    const auto read = std::from_chars(text.data() + start, text.data() + end, number.bits, base);
    if (read.ec != std::errc() || read.ptr != text.data() + end) {
        throw Unreadable(token, fmt::format("'{}' is not a number", text.substr(0, 40)));
    }
    const bool says_unsigned = contains(text, "u");
    const bool may_be_unsigned = says_unsigned || base != 10;
    number.is_long = contains(text, "l") || number.bits >> (may_be_unsigned ? 32 : 31) != 0;
    number.is_unsigned = says_unsigned || number.bits >> (number.is_long ? 63 : 31) != 0;
    return number;
}

/// 0 for what is no binary operator.
int precedence_of(std::string_view text) {
    static constexpr auto operators = std::to_array<std::pair<std::string_view, int>>({{"|", 3},
                                                                                       {"<<", 8},
                                                                                       {"||", 1},
                                                                                       {"&&", 2},
                                                                                       {"^", 4},
                                                                                       {"&", 5},
                                                                                       {"==", 6},
                                                                                       {"!=", 6},
                                                                                       {"<", 7},
                                                                                       {">", 7},
                                                                                       {"<=", 7},
                                                                                       {">=", 7},
                                                                                       {">>", 8},
                                                                                       {"+", 9},
                                                                                       {"-", 9},
                                                                                       {"*", 10},
                                                                                       {"/", 10},
                                                                                       {"%", 10}});
    const auto found = std::ranges::find(operators, text, &std::pair<std::string_view, int>::first);
    return found == operators.end() ? 0 : found->second;
}

Integer shifted(const Token& sign, Integer a, Integer b) {
    if (b.bits >= (a.is_long ? 64U : 32U)) {
        throw Unreadable(sign, fmt::format("a {}-bit number is shifted by {}", a.is_long ? 64 : 32,
                                           static_cast<std::int64_t>(b.bits)));
    }
    if (sign.text == "<<") {
        return a.with(a.bits << b.bits);
    }
    return a.with(a.is_negative() ? ~(~a.bits >> b.bits) : a.bits >> b.bits);
}

Integer combined(const Token& sign, Integer a, Integer b) {
    const std::string_view op = sign.text;
    if (op == "<<" || op == ">>") {
        return shifted(sign, a, b);
    }
    if (op == "&&" || op == "||") {
        return truth(op == "&&" ? a.bits != 0 && b.bits != 0 : a.bits != 0 || b.bits != 0);
    }
    const Integer type = a.is_long == b.is_long
                             ? Integer{0, a.is_long, a.is_unsigned || b.is_unsigned}
                         : a.is_long ? a
                                     : b;
    a = type.with(a.bits);
    b = type.with(b.bits);
    const bool is_less = a.is_negative() == b.is_negative() ? a.bits < b.bits : a.is_negative();
    const bool is_equal = a.bits == b.bits;
    switch (op[0]) {
    case '|':
        return type.with(a.bits | b.bits);
    case '&':
        return type.with(a.bits & b.bits);
    case '^':
        return type.with(a.bits ^ b.bits);
    case '+':
        return type.with(a.bits + b.bits);
    case '-':
        return type.with(a.bits - b.bits);
    case '*':
        return type.with(a.bits * b.bits);
    case '=':
    case '!':
        return truth(is_equal == (op == "=="));
    case '<':
        return truth(is_less || (is_equal && op == "<="));
    case '>':
        return truth(!is_less && (!is_equal || op == ">="));
    default:
        break;
    }
    if (b.bits == 0 || a.is_negative() || b.is_negative()) {
        throw Unreadable(sign, "a division by zero, or of negative numbers");
    }
    return type.with(op == "/" ? a.bits / b.bits : a.bits % b.bits);
}

bool is_type_word(const Token& token) {
    return token.text == "unsigned" || token.text == "int" || token.text == "long" ||
           token.text == "uint32_t" || token.text == "uint64_t";
}

class Evaluation {
public:
    Evaluation(Tokens tokens, const Scope& scope) : tokens_(tokens), scope_(scope) {}

    Integer whole() {
        const Integer value = conditional(0);
        if (at_ < tokens_.size()) {
            unexpected(tokens_[at_]);
        }
        return value;
    }

private:
    [[noreturn]] static void unexpected(const Token& token) {
        throw Unreadable(token, fmt::format("'{}' is out of place", token.text.substr(0, 40)));
    }

    const Token& take() {
        if (at_ >= tokens_.size()) {
            throw Unreadable(tokens_.back(), "the value is cut short");
        }
        return tokens_[at_++];
    }

    bool is_next(std::string_view text) const {
        return at_ < tokens_.size() && tokens_[at_].text == text;
    }

    void expect(std::string_view text) {
        if (const Token& token = take(); token.text != text) {
            unexpected(token);
        }
    }

    Tokens take_bracketed() {
        const std::size_t open = at_;
        const std::size_t close = closing_bracket(tokens_, open);
        expect("(");
        at_ = close;
        expect(")");
        return tokens_.subspan(open + 1, close - open - 1);
    }

    Integer conditional(unsigned depth) {
        const Integer condition = binary(1, depth);
        if (!is_next("?")) {
            return condition;
        }
        take();
        const Integer yes = conditional(depth + 1);
        expect(":");
        const Integer no = conditional(depth + 1);
        return condition.bits != 0 ? yes : no;
    }

    Integer binary(int least, unsigned depth) {
        Integer left = unary(depth);
        while (at_ < tokens_.size() && precedence_of(tokens_[at_].text) >= least) {
            const Token& sign = take();
            left = combined(sign, left, binary(precedence_of(sign.text) + 1, depth + 1));
        }
        return left;
    }

    Integer unary(unsigned depth) {
        constexpr unsigned deepest = 64;
        const Token& token = take();
        if (depth > deepest) {
            throw Unreadable(token, fmt::format("nested beyond the limit of {} levels", deepest));
        }
        if (token.kind == TokenKind::number) {
            return literal_of(token);
        }
        if (token.kind == TokenKind::name) {
            return token.text == "sizeof" ? size() : named(&token);
        }
        if (token.text == "(") {
            return at_ < tokens_.size() && is_type_word(tokens_[at_]) ? cast(depth) : inner(depth);
        }
        if (token.text.size() != 1 || !contains("!~-+", token.text)) {
            unexpected(token);
        }
        const Integer value = unary(depth + 1);
        return token.text == "!"   ? truth(value.bits == 0)
               : token.text == "+" ? value
                                   : value.with(~value.bits + (token.text == "-" ? 1 : 0));
    }

    Integer inner(unsigned depth) {
        const Integer value = conditional(depth + 1);
        expect(")");
        return value;
    }

    Integer cast(unsigned depth) {
        Integer type;
        while (at_ < tokens_.size() && is_type_word(tokens_[at_])) {
            const std::string_view word = take().text;
            type.is_long = type.is_long || word == "long" || word == "uint64_t";
            type.is_unsigned = type.is_unsigned || word.starts_with('u');
        }
        expect(")");
        return type.with(unary(depth + 1).bits);
    }

    Integer size() {
        const Tokens of = take_bracketed();
        const bool may_be_array = of.size() == 1 && scope_.length;
        const auto length = may_be_array ? scope_.length(of[0].text) : std::nullopt;
        if (may_be_array && !length && !of[0].text.ends_with("_t") && !is_type_word(of[0])) {
            throw Unreadable(of[0], fmt::format("there is no array {}", of[0].text));
        }
        return {length.value_or(1), true, true};
    }

    Integer named(const Token* name) {
        while (is_next(".") || is_next("->")) {
            const Token& access = take();
            name = &take();
            if (name->kind != TokenKind::name) {
                unexpected(access);
            }
        }
        const bool is_call = is_next("(");
        if (is_call) {
            take_bracketed();
        }
        const Scope::Lookup& lookup = is_call ? scope_.call : scope_.value;
        const auto value = lookup ? lookup(name->text) : std::nullopt;
        if (!value) {
            throw Unreadable(*name, fmt::format("{} is not defined", name->text.substr(0, 80)));
        }
        return {*value, Integer().with(*value).bits != *value};
    }

    Tokens tokens_;
    const Scope& scope_;
    std::size_t at_ = 0;
};

} // namespace

std::uint64_t evaluate(Tokens tokens, const Scope& scope) {
    return Evaluation(tokens, scope).whole().bits;
}

} // namespace evcheck::c
