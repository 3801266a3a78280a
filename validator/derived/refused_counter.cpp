// A group puts an event where LIKWID will not count it. Source: perfmon_addEventSet and
// checkCounter in LIKWID's src/perfmon.c.
#include "eventdb/cpu_models.hpp"
#include "validator/derived/inspection.hpp"

namespace evcheck::derived {
namespace {

/// A counter and an item of the list fit if one begins with the other.

bool is_allowed(std::string_view counter, std::string_view limit) {
    return std::ranges::any_of(split(limit, '|'), [&](std::string_view item) {
        return counter.starts_with(item) || item.starts_with(counter);
    });
}

bool is_beyond_core(std::string_view counter, const CpuId& cpu) {
    const CoreDesign* design = find_core_design(cpu);
    const auto number = counter.starts_with("PMC") ? parse_number(counter.substr(3)) : std::nullopt;
    return design != nullptr && number &&
           *number >= std::max(design->general_counters, design->general_counters_without_smt);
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
            return inspection.report(
                Severity::error, fmt::format("{} {}", counter, input.event), input.line,
                fmt::format("{} stands on {}, {}. LIKWID skips it, and computes with a count of 0.",
                            input.event, counter, why));
        };
        const std::string_view limit =
            bound.entries.empty() ? "" : inspection.binder.counter_limit(*bound.entries.front());
        if (const auto [first, is_new] = taken.try_emplace(counter, &input); !is_new) {
            report(fmt::format("which line {} has given to {}", first->second->line,
                               first->second->event));
        } else if (is_beyond_core(counter, inspection.binder.cpu_of(inspection.sheet()))) {
            report("a counter that this core does not have");
        } else if (!limit.empty() && !is_allowed(counter, limit)) {
            const Event& entry = *bound.entries.front();
            report(
                fmt::format("but the first event of that name in LIKWID's list is confined to {}",
                            limit))
                .witnesses.push_back(
                    evidence_from(entry, fmt::format("{}:{} allows {} on {}.", entry.table->name,
                                                     entry.line, entry.name, limit)));
        }
    }
}

} // namespace evcheck::derived
