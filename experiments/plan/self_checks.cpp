// Checks with exact answers that need no PMU, so that the counting path runs on every machine.
#include "experiments/plan/planner.hpp"
#include "microbench/buffer.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>

namespace evcheck {
namespace {

constexpr unsigned repeats = 5;
constexpr std::uint64_t pages = 2048;
constexpr std::uint64_t watched_stores = 1000;
constexpr std::uint64_t placement_bytes = std::uint64_t{6} << 20;
/// The thread may take a stray fault of its own, as when the kernel migrates a page of its code.
constexpr double page_fault_tolerance = 0.01;

JobSetup touching(unsigned cpu, unsigned node) {
    return {.kind = JobKind::touch_pages,
            .bytes = pages * system_page_bytes(),
            .cpu = cpu,
            .node = node};
}

void plan_page_faults(Planner& planner, const JobSetup& place) {
    PlannedTrial& planned =
        planner.add(Experiment::page_faults, touching(place.cpu, place.node), repeats);
    planned.trial.expected = Range{pages, pages};
    planned.trial.tolerance = page_fault_tolerance;
    count_software_event(planned, planned.trial.subjects.emplace_back(Subject{"page faults"}),
                         "page-faults", PERF_COUNT_SW_PAGE_FAULTS);
}

void plan_breakpoint(Planner& planner, JobSetup job) {
    job.kind = JobKind::store_to_watched_word;
    job.passes = watched_stores;
    PlannedTrial& planned = planner.add(Experiment::breakpoint, job, repeats);
    planned.trial.expected = Range{watched_stores, watched_stores};
    // The address is known only to the testbed.
    const CounterRequest request{"breakpoint",
                                 pmu_type::breakpoint,
                                 {0, 0, sizeof(std::uint64_t)},
                                 CounterTarget::this_thread,
                                 job.cpu,
                                 true};
    planned.counters.push_back({request, "write breakpoint", fmt::format("CPU{}", job.cpu)});
    planned.trial.subjects.push_back({"stores", {planned.counters.back().event}, request.pmu});
}

void plan_placement(Planner& planner) {
    const Topology& topology = planner.machine.topology;
    for (const Socket& socket : topology.sockets) {
        const std::vector<unsigned> cpus = topology.usable_cpus(socket.id);
        for (const unsigned node :
             cpus.empty() ? std::vector<unsigned>{} : topology.usable_nodes()) {
            const JobSetup job{.bytes = placement_bytes, .cpu = cpus.front(), .node = node};
            PlannedTrial& planned = planner.add(Experiment::placement, job, 1);
            planned.repeats = 1;
            planned.trial.socket = socket.id;
            planned.trial.node = node;
        }
    }
}

/// Counts as the uncore is counted: CPU-wide, on one CPU of every socket.
void plan_socket_counting(Planner& planner, const JobSetup& place) {
    const Topology& topology = planner.machine.topology;
    std::vector<const LogicalCpu*> owners;
    for (const Socket& socket : topology.sockets) {
        if (const std::vector<unsigned> cpus = topology.usable_cpus(socket.id); !cpus.empty()) {
            owners.push_back(topology.find_cpu(cpus.front()));
        }
    }
    if (owners.size() < 2) {
        if (!planner.options.experiments.empty()) { // worth a word only if it was asked for
            planner.skip(Experiment::socket_counting, "this check needs two sockets");
        }
        return;
    }
    for (const LogicalCpu* worker : owners) {
        PlannedTrial& planned = planner.add(
            Experiment::socket_counting,
            touching(worker->id, topology.local_node(worker->id).value_or(place.node)), repeats);
        planned.trial.socket = worker->socket;
        planned.trial.home_socket = worker->socket;
        planned.trial.expected = Range{pages, pages};
        planned.trial.tolerance = page_fault_tolerance;
        const RawConfig raw{PERF_COUNT_SW_PAGE_FAULTS};
        planned.trial.subjects.push_back({"page faults", {"page-faults"}, "software", raw});
        for (const LogicalCpu* owner : owners) {
            planned.counters.push_back(
                {{"software", pmu_type::software, raw, CounterTarget::whole_cpu, owner->id},
                 "page-faults",
                 fmt::format("S{}", owner->socket),
                 true,
                 owner != worker});
        }
    }
}

} // namespace

void plan_self_check(Planner& planner, Experiment experiment) {
    const std::optional<JobSetup> place = planner.default_place();
    if (!place) {
        planner.skip(experiment, std::string(no_place_to_run));
    } else if (experiment == Experiment::page_faults) {
        plan_page_faults(planner, *place);
    } else if (experiment == Experiment::breakpoint) {
        plan_breakpoint(planner, *place);
    } else if (experiment == Experiment::placement) {
        plan_placement(planner);
    } else {
        plan_socket_counting(planner, *place);
    }
}

} // namespace evcheck
