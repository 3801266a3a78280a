// run --event: every encoding that the tables give for an event, under every kernel.
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/plan/core_events.hpp"
#include "experiments/plan/workloads.hpp"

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
            selection.raw.config =
                hardware::without_control_bits(selection.raw.config, cpu, selection.pmu);
            add_candidate(candidates, {std::move(selection)});
        }
    }
    return candidates;
}

/// Adds a trial for each workload, and has `count` put the counters in.
template <typename AddCounters>
void plan_kernels(Planner& planner, const JobSetup& place, AddCounters count) {
    for (const KnownCount& known : distinct_workloads()) {
        PlannedTrial& planned = add_known_count(planner, event_experiment, known, place);
        if (planned.repeats != 0) {
            count(planned);
        }
    }
}

/// Plans a verdict if the candidate goes by a name that is known to count a quantity.
void plan_verdicts(Planner& planner, const Candidate& candidate, const JobSetup& place,
                   const Pmu& pmu) {
    for (const KnownCount& known : known_counts()) {
        for (NamedEncoding& named : encodings_named_for(planner, known, pmu)) {
            std::vector<Claim>& claims = named.candidate.claims;
            if (named.candidate.selection.raw == candidate.selection.raw &&
                (candidate.claims.empty() ||
                 std::ranges::find_first_of(claims, candidate.claims) != claims.end())) {
                claims = candidate.claims.empty() ? claims : candidate.claims;
                plan_known_count(planner, known, named, place, pmu);
            }
        }
    }
}

void plan_candidate(Planner& planner, const Candidate& candidate, JobSetup place) {
    const std::vector<const Pmu*> boxes = planner.boxes(candidate.selection.pmu);
    if (boxes.empty()) {
        planner.skip(event_experiment, planner.lacks(candidate.selection.pmu));
        return;
    }
    const Pmu& pmu = *boxes.front();
    if (is_core_pmu(pmu.name)) {
        const std::optional<JobSetup> own = place_for(planner, pmu);
        if (!own) {
            planner.skip(event_experiment,
                         fmt::format("the cpuset has no CPU of the type {}", pmu.name));
            return;
        }
        place = *own;
        plan_verdicts(planner, candidate, place, pmu);
    }
    plan_kernels(planner, place,
                 [&](PlannedTrial& planned) { count_anywhere(planner, planned, candidate, pmu); });
}

} // namespace

void plan_event_response(Planner& planner, const std::string& event) {
    const EventSpec spec = parse_event_spec(event);
    if (contains(spec.modifiers, "k") && !contains(spec.modifiers, "u")) {
        throw UsageError(
            fmt::format("'{}' counts in kernel mode only, and the workloads run in user "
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
        plan_kernels(planner, *place, [&](PlannedTrial& planned) {
            count_software_event(planned, planned.trial.subjects.front(), software->name,
                                 software->config);
        });
    }
    for (const Candidate& candidate : candidates) {
        plan_candidate(planner, candidate, *place);
    }
}

} // namespace evcheck
