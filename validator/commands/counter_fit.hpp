// Whether a set of events can be on one PMU's counters at the same time.
#pragma once

#include "eventdb/hardware/pmu_facts.hpp"

namespace evcheck::commands {

using hardware::first_fixed_counter;
/// The kernel treats each field of PERF_METRICS as a counter.
inline constexpr unsigned first_metric_counter = 48;

/// A value for a register that is not part of the counter. Equal values share one register.
struct SharedValue {
    std::string register_name;
    unsigned registers = 1;
    std::uint64_t value = 0;
};

struct Demand {
    std::uint64_t counters = 0; // those that it may use
    unsigned needed = 1;
    std::optional<SharedValue> shared;
};

/// Some demands that cannot all be met.
struct Shortage {
    std::vector<std::size_t> demands;  // ascending
    std::uint64_t counters = 0;        // all that they may use, if counters are short
    std::optional<SharedValue> shared; // else the register
};

/// Nothing if all fit. Finds a maximum matching, so the order of the demands does not matter.
std::optional<Shortage> find_shortage(const std::vector<Demand>& demands);

/// "counters 0-3", "counter 2 or fixed counter 1".
std::string describe_counters(std::uint64_t mask);

} // namespace evcheck::commands
