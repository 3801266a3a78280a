#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/version.hpp"
#include "experiments/dram_events.hpp"
#include "experiments/limits.hpp"
#include "experiments/plan/core_events.hpp"
#include "experiments/plan/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace evcheck {
namespace {

constexpr unsigned usual_repeats = 5;
constexpr unsigned slow_repeats = 3;
constexpr unsigned control_repeats = 2;

/// For "/alias/" and "/terms/".
std::vector<Candidate> own_encodings(const Planner& planner, const Pmu& pmu, std::string_view terms,
                                     const KnownCount& known) {
    const std::string_view inside = terms.substr(1, terms.size() - 2);
    const PmuAlias* alias = pmu.alias(inside);
    if (alias == nullptr && inside.find('=') == std::string_view::npos) {
        return {};
    }
    const std::string spec =
        fmt::format("{}/{}/", pmu.name, alias != nullptr ? alias->terms : inside);
    std::vector<Candidate> candidates;
    for (const Selection& selection :
         resolve(planner.database, planner.machine.cpu, parse_event_spec(spec))) {
        const Claim claim = alias != nullptr ? Claim{std::string(to_string(Source::sysfs)),
                                                     pmu.name, "", alias->name, selection.raw}
                                             : Claim{std::string(own_source), "known_counts.txt",
                                                     std::string(evcheck_version()),
                                                     std::string(known.quantity), selection.raw};
        candidates.push_back({selection, {claim}});
    }
    return candidates;
}

/// Those with errata are approximate.
std::vector<Candidate> listed_encodings(const Planner& planner, const Pmu& pmu,
                                        std::string_view name) {
    std::vector<Candidate> candidates;
    for (const Event* entry : planner.database.find(planner.machine.cpu, name_key(name))) {
        if (is_listed_as(planner.machine, pmu, entry->pmu) && entry->encodable &&
            !entry->deprecated) {
            candidates.push_back({{entry->pmu, std::nullopt, entry->raw},
                                  {claim_of(*entry)},
                                  !entry->errata.empty()});
        }
    }
    return candidates;
}

void plan_on_core_type(Planner& planner, const JobSetup& place, const Pmu& pmu) {
    const bool has_vendor_tables = planner.database.has(Source::intel) ||
                                   planner.database.has(Source::arm) ||
                                   planner.database.has(Source::perf);
    const std::vector<DataRow>& rows =
        hardware::facts_for("known_counts.txt", planner.machine.cpu, pmu.name);
    for (const KnownCount& known : known_counts()) {
        const std::vector<NamedEncoding> encodings = encodings_named_for(planner, known, pmu);
        const bool is_listed = std::ranges::any_of(
            rows, [&](const DataRow& row) { return row.text("quantity") == known.quantity; });
        if (encodings.empty() && is_listed) {
            planner.skip(Experiment::core_events,
                         fmt::format("the loaded tables for the PMU '{}' have none of the events "
                                     "that are known to count this{}",
                                     pmu.name,
                                     has_vendor_tables ? "" : "; 'evcheck fetch' adds tables"),
                         {}, {}, std::string(known.quantity));
        }
        // One event at a time: some can use only one of the counters.
        for (const NamedEncoding& encoding : encodings) {
            plan_known_count(planner, known, encoding, place, pmu);
        }
    }
}

} // namespace

void add_candidate(std::vector<Candidate>& candidates, Candidate candidate) {
    const auto same = std::ranges::find_if(candidates, [&](const Candidate& other) {
        return other.selection.pmu == candidate.selection.pmu &&
               other.selection.raw == candidate.selection.raw;
    });
    if (same == candidates.end()) {
        candidates.push_back(std::move(candidate));
        return;
    }
    same->approximate = same->approximate || candidate.approximate;
    for (Claim& claim : candidate.claims) {
        if (std::ranges::find(same->claims, claim) == same->claims.end()) {
            same->claims.push_back(std::move(claim));
        }
    }
}

std::vector<NamedEncoding> encodings_named_for(const Planner& planner, const KnownCount& known,
                                               const Pmu& pmu) {
    std::vector<Candidate> candidates;
    std::map<RawConfig, Accuracy> accuracies;
    // An erratum has silenced a count of cache misses (Sandy Bridge-EP). The other events' errata
    // concern instructions and modes that the workloads do not use.
    const Accuracy with_errata = known.cache_level != 0 ? Accuracy::unreliable : Accuracy::at_least;
    for (const DataRow& row :
         hardware::facts_for("known_counts.txt", planner.machine.cpu, pmu.name)) {
        if (row.text("quantity") != known.quantity) {
            continue;
        }
        const auto of_row = row.choice<Accuracy>("accuracy", {"exact", "at-least", "unreliable"});
        for (const std::string_view name : row.list("events")) {
            for (Candidate& candidate : name.starts_with('/')
                                            ? own_encodings(planner, pmu, name, known)
                                            : listed_encodings(planner, pmu, name)) {
                Accuracy& accuracy = accuracies[candidate.selection.raw];
                accuracy =
                    std::max({accuracy, of_row, candidate.approximate ? with_errata : of_row});
                candidate.approximate = accuracy != Accuracy::exact;
                add_candidate(candidates, std::move(candidate));
            }
        }
    }
    std::vector<NamedEncoding> encodings;
    encodings.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
        encodings.push_back({candidate, accuracies.at(candidate.selection.raw)});
    }
    return encodings;
}

std::vector<Candidate> candidates_for(const Planner& planner, const KnownCount& known,
                                      const Pmu& pmu) {
    std::vector<Candidate> candidates;
    for (NamedEncoding& encoding : encodings_named_for(planner, known, pmu)) {
        candidates.push_back(std::move(encoding.candidate));
    }
    return candidates;
}

PlannedTrial& add_known_count(Planner& planner, Experiment experiment, const KnownCount& known,
                              JobSetup place) {
    const SizedJob sized = job_causing(planner, known, place);
    if (!sized.obstacle.empty()) {
        planner.skip(experiment, sized.obstacle, {}, {}, std::string(known.quantity));
        return planner.plan.trials.back();
    }
    PlannedTrial& planned =
        planner.add(experiment, sized.job, known.cache_level != 0 ? slow_repeats : usual_repeats);
    const auto count = static_cast<double>(cost_of(sized.job).*known.count);
    planned.trial.expected = Range{count * (1 - sized.may_hit), count};
    planned.trial.tolerance = known.tolerance;
    planned.trial.subjects.push_back({std::string(known.quantity)});
    return planned;
}

void plan_known_count(Planner& planner, const KnownCount& known, const NamedEncoding& encoding,
                      const JobSetup& place, const Pmu& pmu) {
    const auto count_in = [&](PlannedTrial& planned) {
        planner.count_on_thread(planned, planned.trial.subjects.front(), pmu,
                                encoding.candidate.selection.raw);
        planned.trial.may_be_silent = reason_for(Limit::zero_count, planner.machine.cpu);
        if (planner.machine.conditions.virtual_machine) {
            planned.trial.may_fall_short =
                "a hypervisor may filter or share the counters; repeat on bare metal";
        }
    };
    PlannedTrial& main = add_known_count(planner, Experiment::core_events, known, place);
    if (main.repeats == 0) {
        return;
    }
    Subject& subject = main.trial.subjects.front();
    subject.claims = encoding.candidate.claims;
    subject.experimental = encoding.accuracy != Accuracy::exact;
    subject.only_overcounts = encoding.accuracy == Accuracy::at_least;
    count_in(main);
    for (const ControlJob& control : controls_of(planner, known, place)) {
        PlannedTrial& planned =
            planner.add(Experiment::core_events, control.sized.job, control_repeats);
        planned.trial.control = control.run;
        planned.trial.expected = control.expected;
        planned.trial.tolerance = known.tolerance;
        planned.trial.subjects.push_back({std::string(known.quantity)});
        count_in(planned);
    }
}

void count_anywhere(const Planner& planner, PlannedTrial& planned, const Candidate& candidate,
                    const Pmu& pmu) {
    Subject& subject = planned.trial.subjects.front();
    subject.claims = candidate.claims;
    if (is_core_pmu(pmu.name) || pmu.cpus.empty()) {
        planner.count_on_thread(planned, subject, pmu, candidate.selection.raw);
        return;
    }
    planned.trial.home_socket = planner.machine.topology.find_cpu(planned.job.cpu)->socket;
    planner.count_on_boxes(planned, subject, candidate.selection);
}

std::optional<JobSetup> place_for(const Planner& planner, const Pmu& pmu) {
    const Topology& topology = planner.machine.topology;
    const std::optional<JobSetup> place = planner.default_place();
    for (const unsigned cpu : topology.usable_cpus()) {
        if (place && planner.core_pmu(cpu) == &pmu) {
            return JobSetup{.cpu = cpu, .node = topology.local_node(cpu).value_or(place->node)};
        }
    }
    return std::nullopt;
}

void plan_core_events(Planner& planner) {
    std::vector<const Pmu*> done;
    // A hybrid has a PMU for each kind of core.
    for (const unsigned cpu : planner.machine.topology.usable_cpus()) {
        const Pmu* pmu = planner.core_pmu(cpu);
        if (pmu == nullptr || std::ranges::count(done, pmu) != 0) {
            continue;
        }
        if (const std::optional<JobSetup> place = place_for(planner, *pmu)) {
            done.push_back(pmu);
            plan_on_core_type(planner, *place, *pmu);
        }
    }
    if (done.empty()) {
        planner.skip(Experiment::core_events,
                     planner.default_place() ? planner.lacks("cpu") : std::string(no_place_to_run));
    }
}

} // namespace evcheck
