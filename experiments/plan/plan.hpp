// What `evcheck run` will count, where, and under which kernel. Planning opens nothing.
#pragma once

#include "eventdb/database.hpp"
#include "experiments/plan/machine.hpp"
#include "experiments/recipe.hpp"
#include "experiments/result.hpp"
#include "experiments/testbed.hpp"

namespace evcheck {

/// After each run with uncore counters, the machine idles for this share of its time.
inline constexpr double idle_share = 0.5;

struct PlannedCounter {
    CounterRequest request;
    std::string event; // as perf takes it, with the box's number
    std::string scope;
    bool type_is_known = true;
    bool is_dispensable = false; // on a socket that the trial only watches
};

struct PlannedTrial {
    Trial trial;
    JobSetup job;
    std::vector<PlannedCounter> counters;
    unsigned repeats = 0; // none if the trial is skipped
};

struct Plan {
    Identity identity;
    std::vector<PlannedTrial> trials;
    std::vector<std::string> notes;
};

struct PlanOptions {
    std::vector<Experiment> experiments; // empty: all, or with `events` only those
    std::vector<std::string> events;
    std::optional<std::uint64_t> array_bytes;
    std::optional<unsigned> repeats;
};

/// No table knows an event of PlanOptions::events.
class UnknownEvent : public UsageError {
public:
    using UsageError::UsageError;
};

/// `recipe` may be null. What cannot be measured becomes a skipped trial with the reason. Throws
/// UsageError for a bad event in the options, and FileError for one in the recipe.
Plan make_plan(const Machine& machine, const Database& database, const Recipe* recipe,
               const PlanOptions& options);

/// On a slow server: 4 GB/s for one thread, and 150 ns for a load from memory.
double estimated_seconds(const Plan& plan);

/// The counters of the hardware experiments, each once.
std::vector<PlannedCounter> distinct_counters(const Plan& plan);

} // namespace evcheck
