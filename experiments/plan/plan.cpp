#include "eventdb/cpu_models.hpp"
#include "experiments/identity.hpp"
#include "experiments/limits.hpp"
#include "experiments/plan/disputes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

namespace evcheck {
namespace {

void plan_with_recipe(Planner& planner, Experiment experiment, const Recipe* recipe) {
    const std::optional<JobSetup> place = planner.default_place();
    const Limit limit =
        experiment == Experiment::offcore_uncore ? Limit::offcore_uncore : Limit::bit_sweep;
    if (std::string reason = reason_for(limit, planner.machine.cpu); !reason.empty()) {
        planner.skip(experiment, std::move(reason));
    } else if (!place) {
        planner.skip(experiment, std::string(no_place_to_run));
    } else if (planner.core_pmu(place->cpu) == nullptr) {
        planner.skip(experiment, planner.lacks("cpu"));
    } else if (recipe == nullptr) {
        planner.skip(experiment,
                     fmt::format("no recipe says which events count DRAM reads on {}; add one with "
                                 "--recipe",
                                 describe(planner.machine.cpu)));
    } else if (experiment == Experiment::offcore_uncore) {
        plan_offcore_uncore(planner, *recipe);
    } else {
        plan_bit_sweep(planner, *recipe);
    }
}

double seconds_of_one_run(const JobSetup& job) {
    constexpr double bytes_per_second = 4e9;
    constexpr double seconds_per_miss = 150e-9;
    constexpr double instructions_per_second = 1e9;
    constexpr double seconds_per_trap = 2e-6;
    const KernelCost cost = cost_of(job);
    if (job.kind != JobKind::kernel) {
        return static_cast<double>(cost.stores) * seconds_per_trap;
    }
    switch (info_of(job.kernel).family) {
    case KernelFamily::stream:
        return static_cast<double>(cost.bytes) / bytes_per_second;
    case KernelFamily::chase:
        return static_cast<double>(cost.loads) * seconds_per_miss;
    case KernelFamily::loop:
        break;
    }
    return static_cast<double>(cost.instructions) / instructions_per_second;
}

void plan_experiments(Planner& planner, const Recipe* recipe,
                      const std::function<bool(Experiment)>& wanted) {
    for (const Experiment experiment : {Experiment::page_faults, Experiment::breakpoint,
                                        Experiment::placement, Experiment::socket_counting}) {
        if (wanted(experiment)) {
            plan_self_check(planner, experiment);
        }
    }
    for (const Experiment experiment : {Experiment::offcore_uncore, Experiment::bit_sweep}) {
        if (wanted(experiment)) {
            plan_with_recipe(planner, experiment, recipe);
        }
    }
    if (wanted(Experiment::core_events)) {
        plan_core_events(planner);
    }
    for (const std::string& event : planner.options.events) {
        plan_event_response(planner, event);
    }
}

} // namespace

Plan make_plan(const Machine& machine, const Database& database, const Recipe* recipe,
               const PlanOptions& options) {
    Planner planner{
        machine, database, options, {identity_of(machine.cpu, machine.topology, database)}};
    plan_experiments(planner, recipe, [&options](Experiment experiment) {
        return options.experiments.empty()
                   ? options.events.empty()
                   : std::ranges::count(options.experiments, experiment) != 0;
    });
    return std::move(planner.plan);
}

Plan make_disputed_plan(const Machine& machine, const Database& database, const Recipe* recipe,
                        const PlanOptions& options, const std::vector<std::string>& names) {
    Planner planner{
        machine, database, options, {identity_of(machine.cpu, machine.topology, database)}};
    std::vector<Experiment> wanted = plan_disputes(planner, names);
    wanted.insert(wanted.end(), options.experiments.begin(), options.experiments.end());
    plan_experiments(planner, recipe, [&wanted](Experiment experiment) {
        return std::ranges::count(wanted, experiment) != 0;
    });
    return std::move(planner.plan);
}

double estimated_seconds(const Plan& plan) {
    // Filling the arrays takes about three runs; checking them and their pages about one.
    constexpr double runs_to_prepare = 3;
    constexpr double runs_to_inspect = 1;
    double seconds = 0;
    const JobSetup* prepared = nullptr;
    for (const PlannedTrial& planned : plan.trials) {
        if (planned.repeats == 0) {
            continue;
        }
        double runs =
            planned.repeats * (planned.trial.controllers ? 1 + idle_share : 1) + runs_to_inspect;
        runs += prepared != nullptr && *prepared == planned.job ? 0 : runs_to_prepare;
        seconds += runs * seconds_of_one_run(planned.job);
        prepared = &planned.job;
    }
    return seconds;
}

std::vector<PlannedCounter> distinct_counters(const Plan& plan) {
    std::vector<PlannedCounter> counters;
    std::set<std::pair<std::string_view, std::optional<unsigned>>> seen;
    for (const PlannedTrial& planned : plan.trials) {
        for (const PlannedCounter& counter : planned.counters) {
            if (tests_hardware_event(planned.trial.experiment) &&
                seen.emplace(counter.event, counter.request.cpu).second) {
                counters.push_back(counter);
            }
        }
    }
    return counters;
}

} // namespace evcheck
