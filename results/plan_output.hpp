// What `run --plan` prints.
#pragma once

#include "experiments/plan/plan.hpp"
#include "results/style.hpp"

namespace evcheck {

std::string plan_text(const Plan& plan, const Style& style);

/// "counters" has each hardware counter once; "passes" says which count together.
std::string plan_json_text(const Plan& plan);

/// "offcore-uncore: triad on CPU 3, node 1".
std::string describe(const PlannedTrial& planned);

} // namespace evcheck
