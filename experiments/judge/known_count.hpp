// Verdicts on events whose count the workload fixes.
#pragma once

#include "experiments/judge/trial_counts.hpp"

namespace evcheck {

/// By one trial alone.
Check judge_known_count(const TrialCounts& counts, const Subject& subject);

/// One check for each encoding, from its main trial and its controls.
std::vector<Check> judge_core_events(const std::vector<const TrialCounts*>& trials);

} // namespace evcheck
