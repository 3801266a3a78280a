// Sources: LIKWID's src/calculator.c, PAPI's src/papi_preset.c and src/papi_internal.c, perf's
// util/expr.y. Intel's formulas follow Python.
#include "eventdb/derived/formula.hpp"

#include "eventdb/derived/formula_tokens.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <utility>

namespace evcheck::derived {
namespace {

constexpr int sum_level = 5;
constexpr int product_level = 6;
constexpr int power_level = 7;

/// How tightly a binary operator binds; 0 for any other token.
int level_of(const Token& token, Dialect dialect) {
    if (token.kind == TokenKind::word && dialect == Dialect::intel) {
        return token.text == "or" ? 1 : token.text == "and" ? 3 : 0;
    }
    switch (token.kind == TokenKind::sign ? token.text[0] : ' ') {
    case '|':
        return 1;
    case '^':
        return dialect == Dialect::perf ? 2 : power_level;
    case '&':
        return 3;
    case '<':
    case '>':
    case '=':
    case '!':
        return 4;
    case '+':
    case '-':
        return sum_level;
    case '*':
    case '/':
    case '%':
        return token.text == "**" ? power_level : product_level;
    default:
        return 0;
    }
}

Op binary_op(std::string_view sign) {
    return sign == "+"   ? Op::add
           : sign == "-" ? Op::subtract
           : sign == "*" ? Op::multiply
           : sign == "/" ? Op::divide
                         : Op::other;
}

struct Functions {
    Dialect dialect;
    std::string_view names;
    std::uint32_t operands; // 0: any number
};

const Functions* find_function(std::string_view name, Dialect dialect) {
    static constexpr auto all = std::to_array<Functions>({
        {Dialect::likwid, "min max sum avg mean median var", 0},
        {Dialect::likwid,
         "abs floor ceil sin cos tan asin acos atan arcsin arccos arctan sqrt cbrt log exp", 1},
        {Dialect::perf, "min max d_ratio", 2},
        {Dialect::perf, "source_count has_event strcmp_cpuid_str", 1},
        {Dialect::intel, "min max", 0},
        {Dialect::intel, "abs", 1},
    });
    const auto* found = std::ranges::find_if(all, [&](const Functions& each) {
        return each.dialect == dialect && std::ranges::count(words(each.names), name) > 0;
    });
    return found == all.end() ? nullptr : found;
}

/// What a name for the time of the measurement gives for one second; 0 for any other name.
double ticks_per_second(std::string_view name, Dialect dialect) {
    const bool is_seconds = (dialect == Dialect::likwid && name == "time") ||
                            (dialect == Dialect::perf && name == "duration_time") ||
                            (dialect == Dialect::intel && name == "DURATIONTIMEINSECONDS");
    return is_seconds                                                          ? 1
           : dialect == Dialect::intel && name == "DURATIONTIMEINMILLISECONDS" ? 1e3
                                                                               : 0;
}

void check_length(std::string_view text) {
    if (text.size() > max_formula_bytes) {
        throw FormulaError(fmt::format("it is beyond the limit of {} bytes", max_formula_bytes));
    }
}

class FormulaParser {
public:
    FormulaParser(std::string_view text, Dialect dialect)
        : text_(text), rest_(text), dialect_(dialect), next_(take_token(rest_, dialect)) {}

    Formula parse() {
        constexpr std::size_t usual_bytes_per_node = 5;
        nodes_.reserve(text_.size() / usual_bytes_per_node);
        read_choice(0);
        if (next_.kind != TokenKind::end) {
            throw FormulaError(next_.text == ")" ? "a closing bracket has no opening one"
                                                 : missing("an operator"));
        }
        return {std::string(text_), std::move(nodes_)};
    }

private:
    Token take() { return std::exchange(next_, take_token(rest_, dialect_)); }

    bool accept(std::string_view text) {
        const bool is_there = next_.text == text;
        if (is_there) {
            take();
        }
        return is_there;
    }

    std::string missing(std::string_view what) const {
        constexpr std::size_t longest = 40;
        return next_.kind == TokenKind::end
                   ? fmt::format("{} is missing at the end", what)
                   : fmt::format("{} is missing before '{}'", what, next_.text.substr(0, longest));
    }

    void close(std::string_view bracket) {
        if (!accept(bracket)) {
            throw FormulaError(next_.kind == TokenKind::end ? "a bracket is not closed"
                                                            : missing("an operator"));
        }
    }

    void emit(Op op, const Token& token, std::uint32_t operands, double value = 0) {
        nodes_.push_back({op, operands,
                          static_cast<std::uint32_t>(token.text.data() - text_.data()),
                          static_cast<std::uint32_t>(token.text.size()), value});
    }

    bool has_keywords() const { return dialect_ == Dialect::perf || dialect_ == Dialect::intel; }

    void read_choice(unsigned depth) {
        read_binary(1, depth);
        if (has_keywords() && next_.text == "if") {
            const Token word = take();
            read_binary(1, depth);
            if (!accept("else")) {
                throw FormulaError(missing("'else'"));
            }
            read_choice(depth + 1);
            emit(Op::choice, word, 3);
        }
    }

    void read_binary(int lowest, unsigned depth) {
        read_operand(depth);
        for (int level = level_of(next_, dialect_); level >= lowest;
             level = level_of(next_, dialect_)) {
            const Token sign = take();
            const bool is_power = level == power_level;
            read_binary(is_power ? level : level + 1, is_power ? depth + 1 : depth);
            const Op op = binary_op(sign.text);
            if (dialect_ == Dialect::papi && (op == Op::subtract || op == Op::divide) &&
                level_of(next_, dialect_) == level) {
                throw FormulaError(
                    fmt::format("it needs brackets, because PAPI reads a{0}b{1}c as a{0}(b{1}c)",
                                sign.text, next_.text));
            }
            emit(op, sign, 2);
        }
    }

    void read_operand(unsigned depth) {
        if (depth > max_formula_nesting) {
            throw FormulaError(
                fmt::format("it is nested beyond the limit of {} levels", max_formula_nesting));
        }
        if (accept("(")) {
            read_choice(depth + 1);
            close(")");
        } else if (next_.text == "-" && dialect_ != Dialect::papi) {
            const Token sign = take();
            if (dialect_ == Dialect::likwid && next_.kind == TokenKind::sign) {
                throw FormulaError("a leading minus works only before a number or a counter");
            }
            read_operand(depth + 1);
            emit(Op::negate, sign, 1);
        } else if (next_.kind == TokenKind::number) {
            read_number(take());
        } else if (next_.kind == TokenKind::word &&
                   (!has_keywords() || (next_.text != "if" && next_.text != "else"))) {
            read_word(take(), depth);
        } else {
            throw FormulaError(missing("an operand"));
        }
    }

    void read_number(const Token& token) {
        double value = 0;
        const char* const first = std::to_address(token.text.begin());
        if (std::from_chars(first, first + token.text.size(), value).ec != std::errc{}) {
            throw FormulaError("a number is out of range");
        }
        emit(Op::number, token, 0, value);
    }

    void read_word(const Token& word, unsigned depth) {
        if (accept("(")) {
            read_call(word, depth);
            return;
        }
        const double ticks = ticks_per_second(word.text, dialect_);
        emit(ticks > 0 ? Op::seconds : Op::name, word, 0, ticks);
        if (next_.text == "[") { // one box of an uncore event
            const Token bracket = take();
            read_choice(depth + 1);
            close("]");
            emit(Op::other, bracket, 2);
        }
    }

    void read_call(const Token& name, unsigned depth) {
        const Functions* function = find_function(name.text, dialect_);
        if (function == nullptr) {
            throw FormulaError(
                fmt::format("{} is followed by a bracket, but is not a function", name.text));
        }
        std::uint32_t operands = 0;
        do {
            if (dialect_ == Dialect::perf) { // there an "if" needs brackets of its own
                read_binary(1, depth + 1);
            } else {
                read_choice(depth + 1);
            }
            ++operands;
        } while (accept(","));
        close(")");
        if (function->operands != 0 && function->operands != operands) {
            throw FormulaError(
                fmt::format("{} takes {}", name.text, counted(function->operands, "argument")));
        }
        if (dialect_ == Dialect::perf && operands == 1 && nodes_.back().op != Op::name) {
            throw FormulaError(fmt::format("{} takes a name", name.text));
        }
        emit(Op::call, name, operands);
    }

    std::string_view text_;
    std::string_view rest_;
    Dialect dialect_;
    Token next_;
    std::vector<Node> nodes_;
};

struct Infix {
    std::string text;
    int level = power_level;
};

void combine(Infix& left, const Infix& right, const Token& sign) {
    const int level = level_of(sign, Dialect::papi);
    const bool is_ordered = sign.text == "-" || sign.text == "/";
    if (left.level < level) {
        left.text = '(' + left.text + ')';
    }
    left.text += level == sum_level ? fmt::format(" {} ", sign.text) : std::string(sign.text);
    const bool needs_brackets = right.level < level || (right.level == level && is_ordered);
    left.text += needs_brackets ? '(' + right.text + ')' : right.text;
    left.level = level;
}

} // namespace

Formula parse_formula(std::string_view text, Dialect dialect) {
    check_length(text);
    return FormulaParser(text, dialect).parse();
}

Formula parse_postfix(std::string_view text) {
    constexpr std::size_t stack_size = 12; // PAPI_EVENTS_IN_DERIVED_EVENT
    constexpr std::size_t longest = 2048;  // a whole line, to PAPI
    if (text.size() > longest) {
        throw FormulaError(fmt::format("it is beyond the limit of {} bytes", longest));
    }
    std::vector<Infix> stack;
    for (std::string_view piece : words(text, "|")) {
        while (!piece.empty()) {
            const Token token = take_token(piece, Dialect::papi);
            if (token.kind != TokenKind::sign) {
                stack.push_back({token.text == "#" ? "highest_clock_hz" : std::string(token.text)});
            } else if (level_of(token, Dialect::papi) == 0) {
                throw FormulaError("a postfix formula takes no brackets");
            } else if (stack.size() < 2) {
                throw FormulaError(fmt::format("'{}' lacks an operand", token.text));
            } else {
                combine(stack[stack.size() - 2], stack.back(), token);
                stack.pop_back();
            }
            if (stack.size() > stack_size) {
                throw FormulaError(fmt::format("PAPI's stack holds only {} values", stack_size));
            }
        }
    }
    if (stack.size() != 1) {
        throw FormulaError(fmt::format("it leaves {} on the stack instead of one",
                                       counted(stack.size(), "value")));
    }
    return parse_formula(stack[0].text, Dialect::intel);
}

} // namespace evcheck::derived
