// A figure's name says one thing, and the names of its events another.
#include "eventdb/support/data_rows.hpp"
#include "validator/derived/inspection.hpp"
#include "validator/embedded.hpp"
#include "validator/names.hpp"

namespace evcheck::derived {
namespace {

using Words = std::vector<std::string_view>;

struct Side {
    std::string_view axis;
    std::string_view meaning;
    Words of_figure;
    Words of_event;
};

const std::vector<Side>& all_sides() {
    static const std::vector<Side> sides = [] {
        std::vector<Side> list;
        for (const DataRow& row : parse_data_rows(validator_data::text("formula_words.txt"))) {
            list.push_back({row.text("axis"), row.text("meaning"), row.list("words of a figure"),
                            row.list("words of an event")});
        }
        return list;
    }();
    return sides;
}

bool has_any_word(std::string_view name, const Words& wanted) {
    return std::ranges::any_of(wanted,
                               [&](std::string_view word) { return has_words(name, word); });
}

/// The one side of the axis that the name has words of.
const Side* side_of(std::string_view name, std::string_view axis, Words Side::* column) {
    const Side* found = nullptr;
    for (const Side& side : all_sides()) {
        if (side.axis == axis && has_any_word(name, side.*column)) {
            if (found != nullptr) {
                return nullptr;
            }
            found = &side;
        }
    }
    return found;
}

void check_side(const Inspection& inspection, const Quantity& quantity, const Sum& sum,
                const Side& promised) {
    for (const Addend& addend : sum) {
        const std::string& event = addend.input->event;
        const Side* side = side_of(words_of(event), promised.axis, &Side::of_event);
        if (addend.weight <= 0 || side == nullptr || side == &promised ||
            inspection.bound(*addend.input).outcome == Outcome::reference) {
            continue;
        }
        // What is taken away again makes the rest another thing.
        const bool is_plain =
            std::ranges::all_of(sum, [](const Addend& other) { return other.weight > 0; });
        inspection.report(is_plain ? Severity::error : Severity::note,
                          fmt::format("{} {}", quantity.name, event), quantity.line,
                          fmt::format("{} stands for {}, but {} {}, which counts {}.",
                                      inspection.title(quantity), promised.meaning,
                                      sum.size() > 1 ? "includes" : "uses", event, side->meaning));
        return;
    }
}

void check_ratio(const Inspection& inspection, const Quantity& quantity, const Shape& shape,
                 const DataRow& ratio) {
    const auto fits = [&](const Sum& sum, std::string_view column) {
        return std::ranges::any_of(sum, [&](const Addend& addend) {
            return has_any_word(words_of(addend.input->event), ratio.list(column)) ||
                   inspection.bound(*addend.input).outcome == Outcome::reference ||
                   addend.input->event.starts_with("GENERIC");
        });
    };
    const bool is_above_wrong = ratio.list("above").empty() ? fits(shape.above[0], "below")
                                                            : !fits(shape.above[0], "above");
    const bool is_below_wrong = !fits(shape.below[0], "below");
    if (ratio.list("above").empty() ? is_above_wrong && is_below_wrong
                                    : is_above_wrong || is_below_wrong) {
        const std::string& above = shape.above[0][0].input->event;
        const std::string& below = shape.below[0][0].input->event;
        inspection.report(
            Severity::error, fmt::format("{} {} {}", quantity.name, above, below), quantity.line,
            fmt::format("{} stands for {}, but divides {} by {}.", inspection.title(quantity),
                        ratio.text("meaning"), above, below));
    }
}

} // namespace

std::string words_of(std::string_view name) {
    std::string result;
    for (const char c : name) {
        if (is_alnum(c)) {
            result += to_upper(c);
        } else if (!result.empty() && result.back() != '_') {
            result += '_';
        }
    }
    return result.ends_with('_') ? result.substr(0, result.size() - 1) : result;
}

void check_name_contradiction(const Inspection& inspection) {
    static const std::vector<DataRow> ratios =
        parse_data_rows(validator_data::text("formula_ratios.txt"));
    for (const auto& [quantity, algebra] : inspection.figures) {
        if (!algebra.whole || algebra.whole->above.size() != 1) {
            continue;
        }
        const Shape& shape = *algebra.whole;
        // What stands in brackets is an aside: "DP (AVX assumed)".
        const std::string name = words_of(quantity->name.substr(0, quantity->name.find('(')));
        for (const Side& side : all_sides()) {
            if (has_any_word(name, side.of_figure) &&
                side_of(name, side.axis, &Side::of_figure) == &side) {
                check_side(inspection, *quantity, shape.above[0], side);
            }
        }
        for (const DataRow& ratio : ratios) {
            if (shape.below.size() == 1 && name.ends_with(ratio.text("word")) &&
                has_words(name, ratio.text("word"))) {
                check_ratio(inspection, *quantity, shape, ratio);
            }
        }
    }
}

} // namespace evcheck::derived
