// What Linux's driver does with an event on one kind of PMU. All is thread-safe.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <cstdint>

namespace evcheck::hardware {

/// In a mask of counters, fixed counter N is bit 32 + N, as in the kernel.
inline constexpr unsigned first_fixed_counter = 32;

/// One kind of PMU of one CPU.
struct Unit {
    CpuId cpu;
    std::string pmu;

    auto operator<=>(const Unit&) const = default;
};

/// The rows of traits.txt, and what follows from the aliases and the offcore layout.
enum class Trait {
    any_thread_refused,
    dropped_bits,
    precise_cycles_alias,
    pebs_on_all_events,
    level_3_counters,
    load_helper,
    topdown_metrics,
    paired_event,
    no_frontend_stalls,
    no_backend_stalls,
    offcore_snoop_bits,
    offcore_high_requests,
    offcore_all_reads,
    offcore_l3_prefetch,
    shared_filter,
    shared_filter_event,
    undescribed_pmu, // no unit has it
    offcore_unsure_snoops,
    driver_not_read,
    few_precise_events,
    no_branch_stack,
    branch_call_stack,
    branch_sampling_event,
    shortest_period,
    shortest_instructions_period,
    shortest_level_3_period,
    level_3_forced,
    level_3_instructions,
    sibling_erratum,
    unregistered_pmu,
    level_3_cycles_alias,
};

/// Nothing if the unit lacks the trait; 0 for one that has no value.
std::optional<std::uint64_t> trait(const Unit& unit, Trait which);

/// Bit N: general counter N. Nothing where no constraint is on record.
std::optional<std::uint64_t> allowed_counters(const Unit& unit, std::uint64_t config);
std::optional<unsigned> fixed_counter(const Unit& unit, std::uint64_t config);
/// The counters for the event as a precise one: 0 if the kernel refuses it, and nothing where being
/// precise changes nothing.
std::optional<std::uint64_t> precise_counters(const Unit& unit, std::uint64_t config);
/// All of these together, for a core event at a precise level (0 to count). General counters
/// that the core lacks may be among them.
std::uint64_t usable_counters(const Unit& unit, std::uint64_t config, unsigned precise);
/// The kernel refuses a sample period below this one.
std::uint64_t shortest_period(const Unit& unit, std::uint64_t config, unsigned precise);
/// Whether, with SMT on, the kernel gives a thread half its general counters while the event runs.
bool halves_counters(const Unit& unit, std::uint64_t config);
/// The config of one of the kernel's own names, such as "cpu-cycles".
std::optional<std::uint64_t> alias_config(const Unit& unit, std::string_view name);

enum class RemarkKind { errata, workaround, on_counter_1 };
/// Empty if remarks.txt has none.
std::string_view remark(const Unit& unit, RemarkKind kind, std::uint64_t code);

struct MovedResponse {
    std::uint64_t value_here = 0; // the whole register
    std::string_view meaning;
    std::string_view origin;
};
std::optional<MovedResponse> moved_response(const Unit& unit, std::uint64_t offcore_value);

struct CacheEvent {
    std::string_view name;
    std::uint64_t config = 0;
};
/// Those that the kernel supports. Empty for a core that is not on record.
std::vector<CacheEvent> cache_events(const Unit& unit);

} // namespace evcheck::hardware
