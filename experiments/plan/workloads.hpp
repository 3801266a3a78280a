// The workloads of known count, sized for a machine's caches.
#pragma once

#include "experiments/plan/known_counts.hpp"

namespace evcheck {

/// A job, and the share of its loads that may hit the cache that they are meant to miss.
struct SizedJob {
    JobSetup job;
    double may_hit = 0;
    std::string obstacle; // why it cannot run here
};

/// The job at `place` that causes the quantity.
SizedJob job_causing(const Planner& planner, const KnownCount& known, JobSetup place);

/// A further workload, under which the quantity differs from those that it could be mistaken for.
struct ControlJob {
    SizedJob sized;
    ControlRun run;
    Range expected;
};

/// Those that this machine's caches allow.
std::vector<ControlJob> controls_of(const Planner& planner, const KnownCount& known,
                                    const JobSetup& place);

/// Each workload of known_counts() once, and streams for the events of the memory system.
std::vector<KnownCount> distinct_workloads();

} // namespace evcheck
