// The machine that a plan is made for.
#pragma once

#include "eventdb/pmu.hpp"
#include "experiments/counters.hpp"
#include "microbench/topology.hpp"

namespace evcheck {

struct Machine {
    CpuId cpu;
    std::vector<Pmu> pmus; // box by box
    Topology topology;
    CountingConditions conditions;
};

/// From a copy of /sys with as little as devices/system/cpu/online. What it lacks, such as the
/// sizes of caches and memory, is that of a large server. Throws FileError.
Topology sysfs_topology(const std::string& root);

/// Two sockets with the PMUs that the kernel gives this model, one box of each kind, and no type
/// numbers but the core's.
Machine typical_machine(const CpuId& cpu);

} // namespace evcheck
