// run --event: every encoding that the tables give for an event, under every kernel.
#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/plan/known_counts.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

constexpr Experiment event_experiment = Experiment::event_response;

struct SoftwareEvent {
    std::string_view name;
    std::uint64_t config;
};

/// Those that count in user mode.
constexpr auto software_events = std::to_array<SoftwareEvent>({
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
});

/// Streams through memory, for the events of the memory system.
constexpr auto streams = std::to_array<KnownCount>({
    {"lines read", Kernel::load, &KernelCost::least_lines_read, 0.1, 3},
    {"lines written", Kernel::store, &KernelCost::lines_written, 0.1, 3},
    {"lines written past the caches", Kernel::store_nt, &KernelCost::lines_written, 0.1, 3},
});

std::vector<Candidate> encodings_of(const Planner& planner, const EventSpec& spec,
                                    const std::string& text) {
    const CpuId cpu = canonical(planner.machine.cpu);
    std::vector<Candidate> candidates;
    if (spec.form == SpecForm::named) {
        for (const Match& match : find_by_name(planner.database, {cpu}, text)) {
            if (match.event.encodable) {
                add_candidate(candidates, {{match.event.pmu, std::nullopt, match.event.raw},
                                           {claim_of(match.event)}});
            }
        }
    }
    if (candidates.empty()) {
        for (Selection& selection : resolve(planner.database, cpu, spec)) {
            selection.raw.config &= is_core_pmu(selection.pmu) ? ~control_bits : ~std::uint64_t{0};
            add_candidate(candidates, {std::move(selection)});
        }
    }
    return candidates;
}

/// Adds a trial for each kernel, and has `count` put the counters in.
template <typename AddCounters>
void plan_kernels(Planner& planner, const JobSetup& place, AddCounters count) {
    for (const std::span<const KnownCount> list :
         {known_counts(), std::span<const KnownCount>(streams)}) {
        for (const KnownCount& known : list) {
            PlannedTrial& planned = add_known_count(planner, event_experiment, known, place);
            if (planned.repeats != 0) {
                count(planned, planned.trial.subjects.front(), known);
            }
        }
    }
}

/// Whether the candidate goes by a name that is known to count the quantity.
const Candidate* find_namesake(const std::vector<Candidate>& known, const Candidate& candidate) {
    const auto found = std::ranges::find_if(known, [&](const Candidate& other) {
        return other.selection.raw == candidate.selection.raw &&
               (candidate.claims.empty() ||
                std::ranges::find_first_of(other.claims, candidate.claims) != other.claims.end());
    });
    return found == known.end() ? nullptr : &*found;
}

void plan_candidate(Planner& planner, const Candidate& candidate, JobSetup place) {
    const Selection& selection = candidate.selection;
    const std::vector<const Pmu*> boxes = planner.boxes(selection.pmu);
    if (boxes.empty()) {
        planner.skip(event_experiment, planner.lacks(selection.pmu));
        return;
    }
    const Pmu& pmu = *boxes.front();
    const Topology& topology = planner.machine.topology;
    const bool core = is_core_pmu(pmu.name);
    if (core) {
        const std::vector<unsigned> cpus = topology.usable_cpus();
        const auto cpu =
            std::ranges::find(cpus, &pmu, [&](unsigned id) { return planner.core_pmu(id); });
        if (cpu == cpus.end()) {
            planner.skip(event_experiment,
                         fmt::format("the cpuset has no CPU of the type {}", pmu.name));
            return;
        }
        place = {.cpu = *cpu, .node = topology.local_node(*cpu).value_or(place.node)};
    }
    plan_kernels(
        planner, place, [&](PlannedTrial& planned, Subject& subject, const KnownCount& known) {
            subject.claims = candidate.claims;
            if (!core && !pmu.cpus.empty()) {
                planned.trial.home_socket = topology.find_cpu(place.cpu)->socket;
                planner.count_on_boxes(planned, subject, selection);
                return;
            }
            planner.count_on_thread(planned, subject, pmu, selection.raw);
            const std::vector<Candidate> named =
                core ? candidates_for(planner, known, pmu) : std::vector<Candidate>{};
            if (const Candidate* namesake = find_namesake(named, candidate)) {
                planned.trial.experiment = Experiment::core_events;
                subject.claims = candidate.claims.empty() ? namesake->claims : candidate.claims;
                subject.experimental = namesake->approximate;
            }
        });
}

} // namespace

void plan_event_response(Planner& planner, const std::string& event) {
    const EventSpec spec = parse_event_spec(event);
    if (contains(spec.modifiers, "k") && !contains(spec.modifiers, "u")) {
        throw UsageError(fmt::format("'{}' counts in kernel mode only, and the kernels run in user "
                                     "mode",
                                     printable(event)));
    }
    const auto* software =
        std::ranges::find(software_events, to_lower(spec.name), &SoftwareEvent::name);
    const std::vector<Candidate> candidates = software != software_events.end()
                                                  ? std::vector<Candidate>{}
                                                  : encodings_of(planner, spec, event);
    if (software == software_events.end() && candidates.empty()) {
        throw UnknownEvent(
            fmt::format("no table has '{}' for {}; 'evcheck encode' shows the nearest "
                        "names",
                        printable(event), describe(planner.machine.cpu)));
    }
    const std::optional<JobSetup> place = planner.default_place();
    if (!place) {
        planner.skip(event_experiment, std::string(no_place_to_run));
        return;
    }
    if (software != software_events.end()) {
        plan_kernels(planner, *place,
                     [&](PlannedTrial& planned, Subject& subject, const KnownCount&) {
                         count_software_event(planned, subject, software->name, software->config);
                     });
    }
    for (const Candidate& candidate : candidates) {
        plan_candidate(planner, candidate, *place);
    }
}

} // namespace evcheck
