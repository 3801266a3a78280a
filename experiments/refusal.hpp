// Why the kernel refused a counter, and what would help.
#pragma once

#include "experiments/counters.hpp"

namespace evcheck {

/// Both are lower-case clauses without a full stop.
struct Refusal {
    std::string cause;
    std::string remedy; // empty if nothing would help
};

/// For an errno of perf_event_open. The rules are those of kernel/events/core.c and
/// arch/x86/events/ in Linux 6.12.
Refusal explain_refusal(int error, const CounterRequest& request,
                        const CountingConditions& conditions);

/// For a PMU, or a kind of PMU such as "uncore_imc", that sysfs does not list.
Refusal explain_missing_pmu(std::string_view pmu, const CountingConditions& conditions);

/// "CAUSE; REMEDY".
std::string to_string(const Refusal& refusal);

} // namespace evcheck
