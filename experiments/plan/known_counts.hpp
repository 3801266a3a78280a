// The quantities that some kernel fixes, and the events that data/known_counts.txt ties to them.
#pragma once

#include "experiments/plan/planner.hpp"

#include <span>

namespace evcheck {

struct KnownCount {
    std::string_view quantity;
    Kernel kernel;
    std::uint64_t KernelCost::* count;
    double tolerance;
    unsigned cache_level = 0; // that a chase must miss
};

std::span<const KnownCount> known_counts();

/// One encoding, with everyone who says that it is the event in question.
struct Candidate {
    Selection selection;
    std::vector<Claim> claims;
    bool approximate = false;
};

/// Adds to the candidate with the same encoding, if there is one.
void add_candidate(std::vector<Candidate>& candidates, Candidate candidate);

/// The encodings that the tables give for the quantity on this core PMU.
std::vector<Candidate> candidates_for(const Planner& planner, const KnownCount& known,
                                      const Pmu& pmu);

/// Adds a trial without counters that causes the quantity, or a skipped one if none can.
PlannedTrial& add_known_count(Planner& planner, Experiment experiment, const KnownCount& known,
                              JobSetup place);

} // namespace evcheck
