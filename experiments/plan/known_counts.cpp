#include "experiments/plan/known_counts.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/version.hpp"
#include "experiments/dram_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

constexpr unsigned usual_repeats = 5;
constexpr unsigned slow_repeats = 3;
/// Against these, the few hundred instructions around a window are under 0.1%.
constexpr std::uint64_t least_loop_count = 4'000'000;
constexpr std::uint64_t least_chase_loads = 1'000'000;
constexpr std::uint64_t times_the_inner_cache = 16;

constexpr auto all_known_counts = std::to_array<KnownCount>({
    {"instructions", Kernel::instructions, &KernelCost::instructions, 0.01},
    {"branches", Kernel::branches, &KernelCost::branches, 0.01},
    {"mispredictions", Kernel::mispredictions, &KernelCost::mispredictions, 0.1},
    {"loads", Kernel::l1_loads, &KernelCost::loads, 0.02},
    {"stores", Kernel::l1_stores, &KernelCost::stores, 0.02},
    {"scalar double-precision additions", Kernel::scalar_flops, &KernelCost::fp_instructions, 0.02},
    {"128-bit double-precision additions", Kernel::vector_flops, &KernelCost::fp_instructions,
     0.02},
    {"L1 misses", Kernel::chase, &KernelCost::loads, 0.1, 1},
    {"L2 misses", Kernel::chase, &KernelCost::loads, 0.1, 2},
    {"L3 misses", Kernel::chase, &KernelCost::loads, 0.1, 3},
});

/// For "/alias/" and "/terms/".
void add_own(std::vector<Candidate>& candidates, const Planner& planner, const Pmu& pmu,
             std::string_view terms, const KnownCount& known) {
    const std::string_view inside = terms.substr(1, terms.size() - 2);
    const PmuAlias* alias = pmu.alias(inside);
    if (alias == nullptr && inside.find('=') == std::string_view::npos) {
        return;
    }
    const std::string spec =
        fmt::format("{}/{}/", pmu.name, alias != nullptr ? alias->terms : inside);
    for (const Selection& selection :
         resolve(planner.database, planner.machine.cpu, parse_event_spec(spec))) {
        const Claim claim = alias != nullptr ? Claim{std::string(to_string(Source::sysfs)),
                                                     pmu.name, "", alias->name, selection.raw}
                                             : Claim{std::string(own_source), "known_counts.txt",
                                                     std::string(evcheck_version()),
                                                     std::string(known.quantity), selection.raw};
        add_candidate(candidates, {selection, {claim}});
    }
}

std::uint64_t cache_bytes(const Planner& planner, unsigned cpu, unsigned level) {
    const CacheSizes& caches = planner.machine.topology.find_cpu(cpu)->caches;
    return std::array{caches.l1_bytes, caches.l2_bytes, caches.l3_bytes}.at(level - 1);
}

void plan_on_cpu(Planner& planner, const JobSetup& place, const Pmu& pmu) {
    constexpr Experiment experiment = Experiment::core_events;
    const bool has_vendor_tables =
        planner.database.has(Source::intel) || planner.database.has(Source::perf);
    for (const KnownCount& known : known_counts()) {
        const std::vector<Candidate> candidates = candidates_for(planner, known, pmu);
        if (candidates.empty()) {
            planner.skip(experiment,
                         fmt::format("the loaded tables of {} have none of the events that are "
                                     "known to count this{}",
                                     pmu.name,
                                     has_vendor_tables ? "" : "; 'evcheck fetch' adds tables"),
                         {}, {}, std::string(known.quantity));
        }
        // One event at a time: some can use only one of the counters.
        for (const Candidate& candidate : candidates) {
            PlannedTrial& planned = add_known_count(planner, experiment, known, place);
            if (planned.repeats == 0) {
                break;
            }
            Subject& subject = planned.trial.subjects.front();
            subject.claims = candidate.claims;
            subject.experimental = candidate.approximate;
            planner.count_on_thread(planned, subject, pmu, candidate.selection.raw);
        }
    }
}

} // namespace

std::span<const KnownCount> known_counts() {
    return all_known_counts;
}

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

std::vector<Candidate> candidates_for(const Planner& planner, const KnownCount& known,
                                      const Pmu& pmu) {
    const CpuId& cpu = planner.machine.cpu;
    std::vector<Candidate> all;
    for (const DataRow& row : hardware::facts_for("known_counts.txt", cpu, pmu.name)) {
        if (row.text("quantity") != known.quantity) {
            continue;
        }
        std::vector<Candidate> found;
        for (const std::string_view name : row.list("events")) {
            if (name.starts_with('/')) {
                add_own(found, planner, pmu, name, known);
                continue;
            }
            for (const Event* entry : planner.database.find(cpu, name_key(name))) {
                if (entry->pmu == pmu.name && entry->encodable && !entry->deprecated) {
                    add_candidate(found, {{entry->pmu, std::nullopt, entry->raw},
                                          {claim_of(*entry)},
                                          !entry->errata.empty()});
                }
            }
        }
        for (Candidate& candidate : found) {
            candidate.approximate =
                candidate.approximate || row.text("exact or approximate") == "approximate";
            add_candidate(all, std::move(candidate));
        }
    }
    return all;
}

PlannedTrial& add_known_count(Planner& planner, Experiment experiment, const KnownCount& known,
                              JobSetup place) {
    place.kernel = known.kernel;
    double may_hit = 0;
    if (known.cache_level != 0) {
        const std::uint64_t cache = cache_bytes(planner, place.cpu, known.cache_level);
        const bool outermost = known.cache_level == 3;
        place.bytes =
            outermost ? planner.array_bytes(place.cpu, place.node) : times_the_inner_cache * cache;
        std::string obstacle = outermost ? planner.size_obstacle(place) : "";
        obstacle = cache == 0 ? "the CPU reports no such cache" : obstacle;
        if (!obstacle.empty()) {
            planner.skip(experiment, obstacle, {}, {}, std::string(known.quantity));
            return planner.plan.trials.back();
        }
        // The chase uses every second line, so a cache can hold twice its size of the array.
        may_hit = 2 * static_cast<double>(cache) / static_cast<double>(place.bytes);
    }
    const std::uint64_t least = known.cache_level != 0 ? least_chase_loads : least_loop_count;
    place.passes = 1 + least / (cost_of(place).*known.count);
    PlannedTrial& planned =
        planner.add(experiment, place, known.cache_level != 0 ? slow_repeats : usual_repeats);
    const auto count = static_cast<double>(cost_of(place).*known.count);
    planned.trial.expected = Range{count * (1 - may_hit), count};
    planned.trial.tolerance = known.tolerance;
    planned.trial.subjects.push_back({std::string(known.quantity)});
    return planned;
}

void plan_core_events(Planner& planner) {
    const std::optional<JobSetup> place = planner.default_place();
    std::vector<const Pmu*> done;
    // A hybrid has a PMU for each kind of core.
    for (const unsigned cpu : planner.machine.topology.usable_cpus()) {
        const Pmu* pmu = planner.core_pmu(cpu);
        if (place && pmu != nullptr && std::ranges::count(done, pmu) == 0) {
            done.push_back(pmu);
            plan_on_cpu(planner,
                        {.cpu = cpu,
                         .node = planner.machine.topology.local_node(cpu).value_or(place->node)},
                        *pmu);
        }
    }
    if (done.empty()) {
        planner.skip(Experiment::core_events,
                     place ? planner.lacks("cpu") : std::string(no_place_to_run));
    }
}

} // namespace evcheck
