#include "validator/derived/units.hpp"

#include <array>
#include <cmath>

namespace evcheck::derived {
namespace {

bool is_power_of(double value, double base) {
    return value > 0 &&
           is_close(value, std::pow(base, std::round(std::log(value) / std::log(base))));
}

/// In the style of the number that it replaces.
std::string number_like(std::string_view old, double value) {
    if (contains_ignoring_case(old, "e") && is_power_of(value, 10)) {
        const std::size_t letter = old.find_first_of("eE");
        const auto exponent = static_cast<int>(std::lround(std::log10(value)));
        const bool is_padded = contains(old.substr(letter), "0");
        return fmt::format("{}{}{:0{}}", old.substr(0, letter + 1), exponent < 0 ? "-" : "",
                           std::abs(exponent), is_padded ? 2 : 1);
    }
    return fmt::format("{:.12g}{}", value, old.ends_with(".0") && value >= 1 ? ".0" : "");
}

/// The formula as it is written, with one number replaced; empty if that cannot be placed.
std::string with_number(const Quantity& quantity, const Node& node, const std::string& number) {
    std::string text = quantity.written;
    if (text == quantity.formula.text) {
        return text.replace(node.begin, node.size, number);
    }
    // A postfix formula has its numbers in the same order.
    auto before = std::ranges::count_if(quantity.formula.nodes, [&](const Node& other) {
        return other.op == Op::number && other.begin < node.begin;
    });
    for (const std::string_view word : words(quantity.written, "|")) {
        if (is_digit(word[0]) && before-- == 0 && word == quantity.formula.token(node)) {
            return text.replace(static_cast<std::size_t>(word.data() - quantity.written.data()),
                                word.size(), number);
        }
    }
    return "";
}

} // namespace

std::optional<Unit> unit_of(const Quantity& quantity) {
    constexpr auto prefixes = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                                  {"K", 1e3},
                                                                                  {"M", 1e6},
                                                                                  {"MEGA", 1e6},
                                                                                  {"G", 1e9},
                                                                                  {"T", 1e12},
                                                                                  {"KI", 0x1p10},
                                                                                  {"MI", 0x1p20},
                                                                                  {"GI", 0x1p30}});
    constexpr auto measures =
        std::to_array<std::pair<std::string_view, Measure>>({{"B", Measure::bytes},
                                                             {"BYTE", Measure::bytes},
                                                             {"BYTES", Measure::bytes},
                                                             {"FLOP", Measure::flops},
                                                             {"FLOPS", Measure::flops},
                                                             {"UOPS", Measure::events},
                                                             {"EVENTS", Measure::events},
                                                             {"HZ", Measure::hertz},
                                                             {"%", Measure::percent},
                                                             {"PERCENT", Measure::percent},
                                                             {"W", Measure::watts}});
    // Some of LIKWID's figures end in a unit without brackets.
    Unit unit{quantity.unit.empty() && contains(quantity.name, "/")
                  ? quantity.name.substr(quantity.name.rfind(' ') + 1)
                  : quantity.unit};
    const std::string upper = to_upper(unit.text);
    const std::vector<std::string_view> sides = split(upper, '/');
    unit.is_per_second = sides.size() == 2 && (sides[1] == "S" || sides[1] == "SEC");
    for (const auto& [prefix, size] : prefixes) {
        for (const auto& [name, measure] : measures) {
            if ((sides.size() == 1 || unit.is_per_second) && sides[0].starts_with(prefix) &&
                sides[0].substr(prefix.size()) == name) {
                unit.measure = measure;
                unit.prefix = size;
                unit.is_per_second =
                    unit.is_per_second || measure == Measure::watts || name == "FLOPS";
                return unit;
            }
        }
    }
    return std::nullopt;
}

bool is_close(double a, double b, double tolerance) {
    return std::abs(a - b) <= tolerance * std::abs(b);
}

void offer_factor(const Inspection& inspection, const Quantity& quantity, double ratio,
                  const std::function<bool(const Algebra&)>& is_right, Fault& fault) {
    constexpr int most_numbers = 24; // each is tried
    const Formula& formula = quantity.formula;
    if (quantity.written.empty() ||
        std::ranges::count(formula.nodes, Op::number, &Node::op) > most_numbers) {
        return;
    }
    std::vector<std::string> repairs;
    Quantity trial = quantity;
    for (Node& node : trial.formula.nodes) {
        const double old = node.value;
        // A power of ten is a prefix, and any other number a weight.
        if (node.op != Op::number || is_power_of(old, 10) != is_power_of(ratio, 10)) {
            continue;
        }
        for (const double value : {old * ratio, old / ratio}) {
            node.value = value;
            if (is_right(algebra_of(inspection.definition(), trial))) {
                repairs.push_back(
                    with_number(quantity, node, number_like(formula.token(node), value)));
            }
        }
        node.value = old;
    }
    if (repairs.size() == 1 && !repairs.front().empty()) {
        fault.old_text = quantity.written;
        fault.new_text = repairs.front();
    }
}

} // namespace evcheck::derived
