// The names that perf itself knows, and for the command rules what the kernel does with an event.
#pragma once

#include "eventdb/hardware/pmu_facts.hpp"
#include "eventdb/hardware/x86/select_bits.hpp"

namespace evcheck::commands {

namespace select_bits = hardware::select_bits;
using hardware::allowed_counters, hardware::cache_events, hardware::CacheEvent,
    hardware::fixed_counter, hardware::moved_response, hardware::MovedResponse,
    hardware::precise_counters, hardware::remark, hardware::RemarkKind, hardware::Trait,
    hardware::trait, hardware::Unit;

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
