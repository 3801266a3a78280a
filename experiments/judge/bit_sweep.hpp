// Infers which offcore bits mean local and remote DRAM, and holds each table against that.
#pragma once

#include "experiments/judge/trial_counts.hpp"

namespace evcheck {

/// Adds one check for each value that a table gives, and a note that says what was found.
void judge_bit_sweep(const std::vector<const TrialCounts*>& trials, Result& result);

} // namespace evcheck
