// Carries out a plan, and records raw counts. It judges nothing.
#pragma once

#include "experiments/plan/plan.hpp"

#include <functional>

namespace evcheck {

/// Either may be empty.
struct Supervision {
    /// Before each trial that is not skipped, with its number among those, from 1.
    std::function<void(const PlannedTrial&, std::size_t number, std::size_t of)> announce;
    /// Asked between windows.
    std::function<bool()> should_stop;
};

/// The result before anything is measured, marked as interrupted.
Result unmeasured_result(const Plan& plan);

/// A trial that cannot be carried out is recorded with the reason, and the rest go on.
Result measure(const Plan& plan, CounterSource& counters, Testbed& testbed,
               const Supervision& supervision = {});

/// Takes what has been measured so far, marked as interrupted.
using Checkpoint = std::function<void(const Result&)>;

/// The same, and calls `checkpoint` after each trial, while no counter is open.
Result measure(const Plan& plan, CounterSource& counters, Testbed& testbed,
               const Supervision& supervision, const Checkpoint& checkpoint);

} // namespace evcheck
