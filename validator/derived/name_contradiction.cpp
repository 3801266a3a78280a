// A figure's name says one thing, and the names of its events another.
#include "eventdb/support/data_rows.hpp"
#include "validator/derived/inspection.hpp"
#include "validator/embedded.hpp"
#include "validator/names.hpp"

namespace evcheck::derived {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::string_view rename_or_replace =
    "Use the events that the name promises, or change the name.";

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

/// The one side of the axis that the name has words of. Of "NOT_TAKEN" and "TAKEN", the longer
/// counts.
const Side* side_of(std::string_view name, std::string_view axis, Words Side::* column) {
    std::vector<std::pair<const Side*, std::string_view>> found;
    for (const Side& side : all_sides()) {
        for (const std::string_view word :
             side.axis == axis ? side.*column : std::span<const std::string_view>()) {
            if (has_words(name, word)) {
                found.emplace_back(&side, word);
            }
        }
    }
    const Side* only = nullptr;
    for (const auto& match : found) {
        const bool is_part = std::ranges::any_of(found, [&](const auto& other) {
            return other.second != match.second && has_words(other.second, match.second);
        });
        if (!is_part && only != nullptr && only != match.first) {
            return nullptr;
        }
        only = is_part ? only : match.first;
    }
    return only;
}

/// The hits or the misses of one level of the caches.
struct CacheOutcome {
    const Side* level = nullptr; // rows of a lower level come first
    const Side* outcome = nullptr;

    bool is_miss() const { return outcome->meaning == "misses"; }
};

std::optional<CacheOutcome> cache_outcome(std::string_view name, Words Side::* column) {
    const CacheOutcome found{side_of(name, "level", column), side_of(name, "outcome", column)};
    return found.level == nullptr || found.outcome == nullptr || contains(name, "TLB")
               ? std::nullopt
               : std::optional(found);
}

/// The misses of a level are the hits and misses of the next, so only some pairs contradict.
void check_cache_outcome(const Inspection& inspection, const Quantity& quantity, const Sum& sum,
                         const CacheOutcome& promised) {
    if (std::ranges::any_of(sum, [](const Addend& addend) { return addend.weight <= 0; })) {
        return;
    }
    for (const Addend& addend : sum) {
        const std::string& event = addend.input->event;
        const auto counted = cache_outcome(words_of(event), &Side::of_event);
        if (!counted || inspection.bound(*addend.input).outcome == Outcome::reference) {
            continue;
        }
        // The last level is L2 on some CPUs and L3 on others.
        const auto [lower, higher] = std::minmax(counted->level, promised.level);
        if (higher->meaning == "last-level" && lower != higher && lower->meaning != "L1") {
            continue;
        }
        const bool is_other_level = lower != higher;
        const bool is_wrong = counted->is_miss() == promised.is_miss()
                                  ? is_other_level && sum.size() == 1
                              : promised.is_miss() ? counted->level <= promised.level
                                                   : counted->level >= promised.level;
        if (is_wrong) {
            inspection
                .report(Severity::error, fmt::format("{} {}", quantity.name, event), quantity.line,
                        fmt::format("{} should count {} {}, but {} {}, which counts {} {}.",
                                    inspection.title(quantity), promised.level->meaning,
                                    promised.outcome->meaning, sum.size() > 1 ? "includes" : "uses",
                                    event, counted->level->meaning, counted->outcome->meaning))
                .fix = rename_or_replace;
            return;
        }
    }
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
        inspection
            .report(is_plain ? Severity::error : Severity::note,
                    fmt::format("{} {}", quantity.name, event), quantity.line,
                    fmt::format("{} should count {}, but {} {}, which counts {}.",
                                inspection.title(quantity), promised.meaning,
                                sum.size() > 1 ? "includes" : "uses", event, side->meaning))
            .fix = rename_or_replace;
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
        inspection
            .report(Severity::error, fmt::format("{} {} {}", quantity.name, above, below),
                    quantity.line,
                    fmt::format("{} should be {}, but divides {} by {}.",
                                inspection.title(quantity), ratio.text("meaning"), above, below))
            .fix = rename_or_replace;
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
            if (side.axis != "level" && side.axis != "outcome" &&
                has_any_word(name, side.of_figure) &&
                side_of(name, side.axis, &Side::of_figure) == &side) {
                check_side(inspection, *quantity, shape.above[0], side);
            }
        }
        if (const auto promised = cache_outcome(name, &Side::of_figure)) {
            check_cache_outcome(inspection, *quantity, shape.above[0], *promised);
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
