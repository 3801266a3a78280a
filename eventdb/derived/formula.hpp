// The one type for the arithmetic of groups, presets and metrics.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck::derived {

/// The longest published formula, one of Intel's, has 34,000 bytes.
inline constexpr std::size_t max_formula_bytes = 256 << 10;
inline constexpr unsigned max_formula_nesting = 200;

/// Whose grammar a formula follows.
enum class Dialect { likwid, papi, perf, intel };

enum class Op : std::uint8_t {
    number,
    name,    // an input, or a constant of the machine
    seconds, // the time of the measurement, times `value`
    negate,
    add,
    subtract,
    multiply,
    divide,
    other,  // any other binary operator; the token says which
    choice, // A if C else B, with its operands in that order
    call,
};

struct Node {
    Op op = Op::number;
    std::uint32_t operands = 0;
    std::uint32_t begin = 0; // of its token in the text
    std::uint32_t size = 0;
    double value = 0;
    std::optional<std::uint32_t> input; // a name's place among the inputs of its definition
};

struct Formula {
    std::string text;        // always infix
    std::vector<Node> nodes; // each follows its operands, so names keep the order of the text

    std::string_view token(const Node& node) const {
        return std::string_view(text).substr(node.begin, node.size);
    }

    /// The text, with each name and time replaced by what `spell` gives for its node.
    template <typename Spell>
    std::string respelled(Spell spell) const {
        std::string result;
        std::size_t done = 0;
        for (const Node& node : nodes) {
            if (node.op == Op::name || node.op == Op::seconds) {
                result.append(text, done, node.begin - done).append(spell(node));
                done = node.begin + node.size;
            }
        }
        return result.append(text, done);
    }
};

/// Says why a formula cannot be read, as a clause: "a bracket is not closed".
class FormulaError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Leaves the inputs unset. Throws FormulaError, also for text that the tool itself would accept
/// and evaluate otherwise than it is written.
Formula parse_formula(std::string_view text, Dialect dialect);

/// PAPI's "N0|N1|2|*|+|" as "N0 + N1*2". Throws FormulaError.
Formula parse_postfix(std::string_view text);

} // namespace evcheck::derived
