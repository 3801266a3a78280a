// What the experiments' planners share.
#pragma once

#include "eventdb/resolve.hpp"
#include "experiments/plan/plan.hpp"

namespace evcheck {

struct Planner {
    const Machine& machine;
    const Database& database;
    const PlanOptions& options;
    Plan plan;

    void skip(Experiment experiment, std::string reason, std::optional<unsigned> socket = {},
              std::optional<unsigned> node = {}, std::string quantity = "");
    /// The reference is good until the next trial is added.
    PlannedTrial& add(Experiment experiment, const JobSetup& job, unsigned repeats);

    /// The core PMU that counts on this CPU, or null.
    const Pmu* core_pmu(unsigned cpu) const;
    std::vector<const Pmu*> boxes(std::string_view kind) const;
    /// Why the machine cannot count on this kind of PMU.
    std::string lacks(std::string_view kind) const;
    /// The best CPU to run on, with its own memory.
    std::optional<JobSetup> default_place() const;
    /// Several times all the cache in reach, as far as the node has room; or what the user chose.
    std::uint64_t array_bytes(unsigned cpu, unsigned node) const;
    std::uint64_t cache_in_reach(unsigned cpu) const;
    /// Why arrays of that size would not do, or empty.
    std::string size_obstacle(const JobSetup& job) const;

    /// Adds a counter for the trial's thread, and its spelling to the subject.
    void count_on_thread(PlannedTrial& planned, Subject& subject, const Pmu& pmu,
                         const RawConfig& raw) const;
    /// Adds a counter for each box of the kind on each socket or die.
    void count_on_boxes(PlannedTrial& planned, Subject& subject, const Selection& selection) const;
};

inline constexpr std::string_view no_place_to_run = "no allowed CPU has memory that it may use";

/// Whether the events that the tables list under `kind` are this PMU's.
bool is_listed_as(const Machine& machine, const Pmu& pmu, std::string_view kind);

/// Planner::count_on_thread for one of the kernel's software events.
void count_software_event(PlannedTrial& planned, Subject& subject, std::string_view name,
                          std::uint64_t config);

void plan_self_check(Planner& planner, Experiment experiment);
void plan_offcore_uncore(Planner& planner, const Recipe& recipe);
void plan_bit_sweep(Planner& planner, const Recipe& recipe);
void plan_core_events(Planner& planner);
void plan_event_response(Planner& planner, const std::string& event);

} // namespace evcheck
