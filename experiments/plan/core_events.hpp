// Plans the check of one encoding against a known count, for core-events, --event and --disputed.
#pragma once

#include "experiments/plan/known_counts.hpp"

namespace evcheck {

/// As in known_counts.txt. Each is less certain than the one before.
enum class Accuracy { exact, at_least, unreliable };

struct NamedEncoding {
    Candidate candidate;
    Accuracy accuracy = Accuracy::exact;
};

/// As candidates_for.
std::vector<NamedEncoding> encodings_named_for(const Planner& planner, const KnownCount& known,
                                               const Pmu& pmu);

/// Adds a trial that causes the quantity, and one for each control.
void plan_known_count(Planner& planner, const KnownCount& known, const NamedEncoding& encoding,
                      const JobSetup& place, const Pmu& pmu);

/// Counts the candidate as the trial's subject: on its thread, or on each box of the PMU's kind.
void count_anywhere(const Planner& planner, PlannedTrial& planned, const Candidate& candidate,
                    const Pmu& pmu);

/// The best allowed CPU on which this core PMU counts, with its own memory.
std::optional<JobSetup> place_for(const Planner& planner, const Pmu& pmu);

} // namespace evcheck
