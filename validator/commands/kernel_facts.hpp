// What the kernel and perf do with an event, from the files under data/commands/.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <cstdint>

namespace evcheck::commands {

/// Bits of a core event select, from arch/x86/include/asm/perf_event.h.
namespace select_bits {
inline constexpr std::uint64_t event = 0xff;
inline constexpr std::uint64_t code = 0xffff; // umask and event
inline constexpr std::uint64_t user = 1U << 16;
inline constexpr std::uint64_t kernel = 1U << 17;
inline constexpr std::uint64_t pin_control = 1U << 19;
inline constexpr std::uint64_t any_thread = 1U << 21;
inline constexpr std::uint64_t enable = 1U << 22;
inline constexpr std::uint64_t transaction = std::uint64_t{3} << 32;
inline constexpr std::uint64_t threshold = 0xff840000; // cmask, inv and edge
} // namespace select_bits

/// One kind of PMU of one CPU.
struct Unit {
    CpuId cpu;
    std::string pmu;

    auto operator<=>(const Unit&) const = default;
};

/// The rows of traits.txt.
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
    undescribed_pmu,
};

/// Nothing if the unit lacks the trait; 0 for one that has no value.
std::optional<std::uint64_t> trait(const Unit& unit, Trait which);

/// Bit N: general counter N. Nothing where no constraint is on record.
std::optional<std::uint64_t> allowed_counters(const Unit& unit, std::uint64_t config);
std::optional<unsigned> fixed_counter(const Unit& unit, std::uint64_t config);
/// The counters for the event as a precise one: 0 if the kernel refuses it, and nothing on a core
/// that has no list of precise events.
std::optional<std::uint64_t> precise_counters(const Unit& unit, std::uint64_t config);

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
/// The usual name of a generic cache event: "L1-dcache-load-misses" for "l1d-read-miss".
std::optional<std::string> cache_event_name(std::string_view name);

enum class OtherKind {
    software,
    generic,
    fixed,
    alias,
    package_pmu,
    register_pmu,
    ibs_pmu,
    plain_pmu
};
struct OtherName {
    OtherKind kind = OtherKind::software;
    std::string_view name; // as listed, which may be a pattern
    std::string_view counts;
};
const std::vector<OtherName>& other_names();
/// Both ignore letter case. Null if the name is not listed.
const OtherName* find_other_event(std::string_view name);
const OtherName* find_other_pmu(std::string_view name);

} // namespace evcheck::commands
