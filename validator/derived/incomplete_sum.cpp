// A group programs an event on several boxes, and a sum over the boxes leaves some out.
#include "validator/derived/inspection.hpp"
#include "validator/names.hpp"

#include <set>

namespace evcheck::derived {
namespace {

/// "MBOX3" for the counter MBOX3C1. Empty for a counter of the core or of a box that is alone.
std::string_view box_of(const Input& input) {
    const std::string_view counter = input.counter();
    const std::size_t number =
        counter.find_first_of("0123456789", counter.find_first_of("0123456789") == 1 ? 2 : 0);
    const std::size_t end = counter.find_first_not_of("0123456789", number);
    return number == std::string_view::npos || end == std::string_view::npos
               ? ""
               : counter.substr(0, end);
}

/// What the inputs share that count the same thing on different boxes.
std::string series_of(const Input& input) {
    return fmt::format("{} {}{}", without_numbers(box_of(input)), input.event,
                       input.variable.substr(input.counter().size()));
}

/// The same, but blind to a number in the event's name, such as that of a sub-channel.
std::string family_of(const Input& input) {
    return fmt::format("{} {}", without_numbers(box_of(input)), without_numbers(input.event));
}

std::set<std::string_view> boxes_in_formulas(const Definition& group) {
    std::set<std::string_view> boxes;
    for (const Quantity& quantity : group.quantities) {
        for (const Node& node : quantity.formula.nodes) {
            boxes.insert(node.input ? box_of(group.inputs[*node.input]) : "");
        }
    }
    return boxes;
}

/// LIKWID lists more boxes than some models have. One exists if this group computes with it, or
/// most of the model's other groups that compute with boxes of its kind.
bool is_used_on_model(const Inspection& inspection, std::string_view box) {
    const std::string first_box = replace_all(without_numbers(box), "#", "0");
    int votes = 0;
    for (const auto& sheet : inspection.binder.database().sheets()) {
        if (sheet->kind == Kind::group && sheet->cpus == inspection.sheet().cpus &&
            !sheet->definitions.empty()) {
            const std::set<std::string_view> boxes = boxes_in_formulas(sheet->definitions.front());
            if (sheet.get() != &inspection.sheet()) {
                votes += boxes.contains(box) ? 1 : boxes.contains(first_box) ? -1 : 0;
            } else if (boxes.contains(box)) {
                return true;
            }
        }
    }
    return votes > 0;
}

class SumChecker {
public:
    explicit SumChecker(const Inspection& inspection) : inspection_(inspection) {
        for (const Input& input : inspection.definition().inputs) {
            if (!box_of(input).empty()) {
                families_[family_of(input)].push_back(&input);
            }
        }
        for (const Analysed& figure : inspection.figures) {
            for (const Sum& sum : figure.algebra.sums) {
                for (const auto& [family, addends] : by_family(sum)) {
                    if (series_in(addends).size() > 1) {
                        joined_.insert(family);
                    }
                }
            }
        }
    }

    void check(const Quantity& quantity, const Sum& sum) {
        std::vector<const Input*> missing;
        std::map<const Node*, std::string> insertions;
        std::size_t summed = 0;
        bool is_repairable = true;
        for (const auto& [family, addends] : by_family(sum)) {
            const std::vector<const Input*> own = missing_from(family, addends);
            for (const Input* input : own) {
                insertions[addends.back()->node] += '+' + input->variable;
                is_repairable =
                    is_repairable && stands_alone(quantity.formula, *addends.back()->node);
            }
            missing.insert(missing.end(), own.begin(), own.end());
            summed += addends.size();
        }
        if (missing.empty()) {
            return;
        }
        std::ranges::sort(missing, {}, &Input::line);
        std::vector<std::string> counters;
        std::ranges::transform(missing, std::back_inserter(counters),
                               [](const Input* input) { return std::string(input->counter()); });
        const bool exists =
            std::ranges::all_of(missing, [&](const Input* input) { return has_box(*input); });
        const bool may_exist = exists || has_box(*missing.front());
        Fault& fault = inspection_.report(
            exists      ? Severity::error
            : may_exist ? Severity::warning
                        : Severity::note,
            fmt::format("{} {}", quantity.name, join(counters, " ")), quantity.line,
            fmt::format(
                "'{}' sums {} of the {} counters that the group programs for it, and leaves out "
                "{}.{}",
                quantity.name, summed, summed + missing.size(), some_of(counters),
                may_exist
                    ? ""
                    : " Most groups of this model leave out the same unit, so it may not exist."));
        fault.fix = "Add the missing counters to the sum.";
        if (is_repairable) {
            fault.old_text = quantity.written;
            fault.new_text = quantity.formula.respelled([&](const Node& node) {
                return std::string(quantity.formula.token(node)) + insertions[&node];
            });
        }
    }

private:
    using Addends = std::vector<const Addend*>;

    bool has_box(const Input& input) {
        const auto [known, is_new] = existing_.try_emplace(box_of(input));
        if (is_new) {
            known->second = is_used_on_model(inspection_, box_of(input));
        }
        return known->second;
    }

    static std::map<std::string, Addends> by_family(const Sum& sum) {
        std::map<std::string, Addends> families;
        for (const Addend& addend : sum) {
            if (!box_of(*addend.input).empty()) {
                families[family_of(*addend.input)].push_back(&addend);
            }
        }
        return families;
    }

    static std::set<std::string> series_in(const Addends& addends) {
        std::set<std::string> series;
        std::ranges::for_each(
            addends, [&](const Addend* addend) { series.insert(series_of(*addend->input)); });
        return series;
    }

    /// Whether only additions surround it, so that what is put after it gets the same weight.
    static bool stands_alone(const Formula& formula, const Node& node) {
        const std::string_view text = formula.text;
        const std::size_t end = node.begin + node.size;
        return node.begin > 0 && text[node.begin - 1] == '+' &&
               (end == text.size() || text[end] == '+' || text[end] == ')');
    }

    std::vector<const Input*> missing_from(const std::string& family,
                                           const Addends& addends) const {
        std::set<const Input*> present;
        std::set<std::string_view> boxes;
        for (const Addend* addend : addends) {
            present.insert(addend->input);
            boxes.insert(box_of(*addend->input));
        }
        // One box is a figure for that box. A counter that stands twice is another rule's.
        if (boxes.size() < 2 || present.size() < addends.size()) {
            return {};
        }
        const std::set<std::string> series = series_in(addends);
        std::vector<const Input*> missing = families_.at(family);
        std::erase_if(missing, [&](const Input* input) {
            return present.contains(input) ||
                   (!joined_.contains(family) && !series.contains(series_of(*input)));
        });
        return missing;
    }

    const Inspection& inspection_;
    std::map<std::string, std::vector<const Input*>> families_;
    std::map<std::string_view, bool> existing_;
    std::set<std::string> joined_; // families whose events some sum adds up
};

/// "L2 bandwidth" and "L2 data volume" tell of the same traffic, so they must add the same
/// counters.
void compare_rate_and_volume(const Inspection& inspection) {
    std::map<std::string, std::pair<const Quantity*, std::set<const Input*>>> by_traffic;
    for (const auto& [quantity, algebra] : inspection.figures) {
        std::string traffic = words_of(quantity->name);
        const std::size_t length = traffic.size();
        for (const std::string_view word : {"_BANDWIDTH", "_VOLUME"}) {
            traffic = replace_all(traffic, word, "");
        }
        if (traffic.size() == length || !algebra.whole || algebra.whole->above.size() != 1) {
            continue;
        }
        std::set<const Input*> inputs;
        std::ranges::for_each(algebra.whole->above[0],
                              [&](const Addend& addend) { inputs.insert(addend.input); });
        const auto& [other, others] =
            by_traffic.try_emplace(replace_all(traffic, "_DATA", ""), quantity, inputs)
                .first->second;
        std::vector<const Input*> odd;
        std::ranges::set_symmetric_difference(inputs, others, std::back_inserter(odd));
        if (!odd.empty() && other->unit.ends_with("/s") != quantity->unit.ends_with("/s")) {
            const bool is_here = inputs.contains(odd.front());
            inspection.report(Severity::warning,
                              fmt::format("{} {}", quantity->name, odd.front()->variable),
                              (is_here ? other : quantity)->line,
                              fmt::format("'{}' leaves out {} ({}), which '{}' includes.",
                                          (is_here ? other : quantity)->name, odd.front()->variable,
                                          odd.front()->event, (is_here ? quantity : other)->name));
        }
    }
}

} // namespace

void check_incomplete_sum(const Inspection& inspection) {
    if (inspection.sheet().kind != Kind::group) {
        return;
    }
    const std::size_t before = inspection.faults.size();
    SumChecker checker(inspection);
    for (const auto& [quantity, algebra] : inspection.figures) {
        for (const Sum& sum : algebra.sums) {
            checker.check(*quantity, sum);
        }
    }
    if (inspection.faults.size() == before) {
        compare_rate_and_volume(inspection);
    }
}

} // namespace evcheck::derived
