// A group puts an event where LIKWID will not count it. Source: perfmon_addEventSet and
// checkCounter in LIKWID's src/perfmon.c.
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/pmu_facts.hpp"
#include "validator/derived/inspection.hpp"

namespace evcheck::derived {
namespace {

/// A counter and an item of the list fit if one begins with the other.
bool is_allowed(std::string_view counter, std::string_view limit) {
    return std::ranges::any_of(split(limit, '|'), [&](std::string_view item) {
        return counter.starts_with(item) || item.starts_with(counter);
    });
}

/// "MBOX3C" for MBOX3C1.
std::string_view bank_of(std::string_view counter) {
    return counter.substr(0, counter.find_last_not_of("0123456789") + 1);
}

/// A unit that does not exist is no fault: groups list the units of the largest model.
bool is_absent(const Inspection& inspection, std::string_view counter, const Bound& bound) {
    const std::string_view bank = bank_of(counter);
    const loaders::CounterNames& names = inspection.binder.counter_names(inspection.sheet());
    if (const auto next = names.lower_bound(bank); next != names.end() && next->starts_with(bank)) {
        return !names.contains(counter);
    }
    const CpuId cpu = inspection.binder.cpu_of(inspection.sheet());
    const auto number = parse_number(counter.substr(bank.size()));
    if (counter.starts_with("PMC")) {
        const CoreDesign* design = find_core_design(cpu);
        return bank != "PMC" || !number ||
               (design != nullptr && design->general_counters != 0 &&
                *number >=
                    std::max(design->general_counters, design->general_counters_without_smt));
    }
    const auto mask = bound.pmu.starts_with("uncore") && bank.ends_with('C') && number
                          ? hardware::allowed_counters({cpu, bound.pmu}, 0)
                          : std::nullopt;
    return mask && (*number > 63 || *mask >> *number == 0);
}

} // namespace

void check_refused_counter(const Inspection& inspection) {
    if (inspection.sheet().kind != Kind::group) {
        return;
    }
    std::map<std::string_view, const Input*> taken;
    for (const Input& input : inspection.definition().inputs) {
        const std::string_view counter = input.counter();
        const Bound& bound = inspection.bound(input);
        const auto report = [&](std::string_view why) -> Fault& {
            Fault& fault = inspection.report(
                Severity::error, fmt::format("{} {}", counter, input.event), input.line,
                fmt::format("{} is put on {}, {}. LIKWID skips the event, and uses 0 as its count.",
                            input.event, counter, why));
            fault.fix = "Move the event to a free counter that takes it.";
            return fault;
        };
        const std::string_view limit =
            bound.entries.empty() ? "" : inspection.binder.counter_limit(*bound.entries.front());
        if (const auto [first, is_new] = taken.try_emplace(counter, &input); !is_new) {
            report(fmt::format("which already has {}", first->second->event));
        } else if (!limit.empty() && !is_allowed(counter, limit)) {
            const Event& entry = *bound.entries.front();
            const bool has_namesake =
                std::ranges::count(entry.table->events, entry.name, &Event::name) > 1;
            Fault& fault = report(fmt::format(
                "but {} allows it only on {}",
                has_namesake ? "the first entry of that name in LIKWID's list" : "LIKWID's list",
                replace_all(limit, "|", ", ")));
            if (has_namesake) {
                fault.fix =
                    "Give each of the entries a name of its own; LIKWID finds only the first.";
            }
            fault.witnesses.push_back(
                evidence_from(entry, fmt::format("{}:{} allows {} on {}.", entry.table->name,
                                                 entry.line, entry.name, limit)));
        } else if (is_absent(inspection, counter, bound)) {
            report("a counter that does not exist");
        }
    }
}

} // namespace evcheck::derived
