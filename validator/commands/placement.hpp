// The CPUs on which a command counts.
#pragma once

#include "validator/commands/used_event.hpp"

namespace evcheck::commands {

struct Placement {
    std::vector<unsigned> cpus; // ascending
    std::string written;        // "-C 4", "taskset -c 4"
    bool by_option = false;     // perf's own -C, and not the workload's affinity
};

/// Nothing without -C, or if the shell has yet to fill it in. Throws UsageError.
std::optional<std::vector<unsigned>> chosen_cpus(const PerfCommand& command);
/// By -C, or else by a taskset or numactl around perf or the workload. Throws UsageError.
std::optional<Placement> find_placement(const PerfCommand& command);

/// On a hybrid, takes from each event the core types that --cputype or the CPUs rule out.
void keep_reached_core_types(std::vector<UsedEvent>& events, const PerfCommand& command,
                             const std::vector<Pmu>& machine);

} // namespace evcheck::commands
