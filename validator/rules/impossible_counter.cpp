// An entry's counter or PEBS constraint cannot hold on its core.
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/pmu_facts.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "validator/identity.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// Load-latency events count only as precise ones.
std::uint64_t kernel_counters(const Entry& entry) {
    const hardware::Unit unit{entry.book->cpus.front(), std::string(entry.book->pmu)};
    const std::uint64_t code = entry.code.selector();
    const ExtraRegister* extra = find_extra_register(unit.cpu, unit.pmu, code);
    const auto counters = extra != nullptr && extra->kind == ExtraKind::load_latency
                              ? precise_counters(unit, code)
                              : std::nullopt;
    return counters.value_or(allowed_counters(unit, code).value_or(~std::uint64_t{0}));
}

Observation& report(const Entry& entry, Severity severity, std::string_view fault,
                    std::uint64_t allowed, Observations& out) {
    const std::string given = describe(Field::counters, entry.event->counters.mask);
    Observation& observation =
        out.add(entry, severity,
                fmt::format("{} is allowed on {}, but {}.", entry.event->name, given, fault),
                Aspect::counters);
    observation.expect(Field::counters, entry.event->counters.mask, allowed).identity =
        identity::of_counters(entry.event->counters.mask);
    observation.fix = fmt::format("Allow {} on {} only.", entry.event->name, observation.expected);
    return observation;
}

void check_entry(const Entry& entry, Observations& out) {
    const Counters& counters = entry.event->counters;
    const CoreDesign& design = *entry.book->design;
    const unsigned count = std::max(design.general_counters, design.general_counters_without_smt);
    const std::uint64_t existing = (std::uint64_t{1} << count) - 1;
    const std::uint64_t confined = kernel_counters(entry);
    // libpfm4 never reads its own counter masks, so a wrong one miscounts nothing.
    const bool is_unused = is_libpfm_source(*entry.event->table);
    if (count != 0 && (counters.mask & ~existing) != 0) {
        report(entry, is_unused ? Severity::warning : Severity::error,
               fmt::format("this core has only {}", count), counters.mask & existing, out)
            .cause = "absent";
    } else if ((counters.mask & ~confined) != 0) {
        const std::string allowed = describe(Field::counters, confined);
        // The vendor's many offcore entries do not all slip; there it is the kernel that lags.
        const bool kernel_lags = entry.is_offcore && entry.book->is_vendor();
        Observation& observation = report(entry, kernel_lags ? Severity::note : Severity::warning,
                                          "Linux uses only " + allowed + " for it", confined, out);
        observation.cause = is_unused ? allowed : observation.cause;
        observation.cite("kernel", fmt::format("Linux 6.12 schedules code {} only on {}.",
                                               hex(entry.code.selector()), allowed));
    } else if (entry.event->pebs >= Pebs::yes && counters.pebs_mask != 0 &&
               (counters.pebs_mask & counters.mask) == 0) {
        report(entry, Severity::error,
               "is precise only on " + describe(Field::counters, counters.pebs_mask),
               counters.pebs_mask, out);
    }
}

} // namespace

void check_impossible_counter(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (!book.is_core || book.design == nullptr) {
            continue;
        }
        for (const Entry& entry : book.entries) {
            const Counters& counters = entry.event->counters;
            if (counters.kind == CounterKind::general && counters.mask != 0 &&
                !entry.is_inherited) {
                check_entry(entry, out);
            }
        }
    }
}

} // namespace evcheck
