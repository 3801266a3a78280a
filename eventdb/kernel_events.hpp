// The events that Linux names on a model: generic ones, cache events and those of sysfs.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/event.hpp"

namespace evcheck {

struct KernelEvent {
    std::string_view name;
    std::string_view pmu;
    RawConfig raw;
    std::string_view condition; // "TSX is on"; empty if every machine of the model has the event
    bool is_cache_event = false;
};

/// Thread-safe.
const std::vector<KernelEvent>& kernel_events(const CpuId& cpu);

/// Whether Linux 6.12 knows the model, so that a name which kernel_events lacks does not exist.
bool kernel_events_are_on_record(const CpuId& cpu);

/// The names that a PMU of energy or sleep states may have. Empty if they are not on record.
std::vector<std::string_view> package_event_names(const CpuId& cpu, std::string_view pmu);

/// The usual name of a generic cache event: "L1-dcache-load-misses" for "l1d-read-miss". perf takes
/// these names in one letter case only.
std::optional<std::string> generic_cache_name(std::string_view name, bool in_any_case = false);

} // namespace evcheck
