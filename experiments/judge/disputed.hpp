// run --disputed, for the entries that no other experiment decides.
#pragma once

#include "experiments/judge/trial_counts.hpp"

namespace evcheck {

/// One check for each encoding, with its count under each workload. Only the memory controllers'
/// reads can get a verdict.
std::vector<Check> judge_disputed(const std::vector<const TrialCounts*>& trials);

} // namespace evcheck
