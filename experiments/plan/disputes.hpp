// run --disputed: the entries on which the tables disagree, in each table's encoding.
#pragma once

#include "experiments/plan/planner.hpp"

namespace evcheck {

/// As make_plan, and adds trials for the entries of the machine's tables that have these names.
/// Without PlanOptions::experiments, the only experiments are those that can decide a dispute.
Plan make_disputed_plan(const Machine& machine, const Database& database, const Recipe* recipe,
                        const PlanOptions& options, const std::vector<std::string>& names);

/// Adds the trials, and returns the whole experiments that the disputes call for.
std::vector<Experiment> plan_disputes(Planner& planner, const std::vector<std::string>& names);

} // namespace evcheck
