// The two experiments that stream through memory: offcore against uncore, and the bit sweep.
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/layout.hpp"
#include "experiments/dram_events.hpp"
#include "experiments/offcore_caveats.hpp"
#include "experiments/plan/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace evcheck {
namespace {

constexpr unsigned traffic_repeats = 5;
constexpr unsigned sweep_repeats = 2;

/// A running socket and a memory node.
struct Pair {
    unsigned socket = 0;
    unsigned home_socket = 0;
    Locality locality = Locality::local;
    JobSetup job;
    std::string obstacle;
};

Pair pair_of(const Planner& planner, unsigned socket, const MemoryNode& node) {
    const Topology& topology = planner.machine.topology;
    const std::vector<unsigned> cpus = topology.usable_cpus(socket);
    Pair pair{socket, node.socket.value_or(0), Locality::remote, {.node = node.id}};
    if (cpus.empty() || !node.allowed) {
        pair.obstacle = fmt::format("the cpuset leaves out this {}; run with the whole machine",
                                    cpus.empty() ? "socket" : "node");
        return pair;
    }
    if (!node.socket || !node.has_cpus) {
        pair.obstacle = node.has_cpus
                            ? "the node spans several sockets; turn off node interleaving"
                            : "the node has no CPUs, so its memory may not be DRAM behind "
                              "a socket's controllers";
        return pair;
    }
    // With sub-NUMA clusters, "local" means the cluster of the running core.
    const auto near = std::ranges::find(cpus, node.id,
                                        [&](unsigned cpu) { return topology.find_cpu(cpu)->node; });
    pair.job.cpu = near != cpus.end() ? *near : cpus.front();
    if (node.socket == socket) {
        pair.locality = near != cpus.end() ? Locality::local : Locality::other_cluster;
    }
    pair.job.bytes = planner.array_bytes(pair.job.cpu, node.id);
    pair.obstacle = planner.core_pmu(pair.job.cpu) == nullptr ? planner.lacks("cpu")
                                                              : planner.size_obstacle(pair.job);
    return pair;
}

std::vector<Pair> all_pairs(const Planner& planner) {
    std::vector<Pair> pairs;
    for (const Socket& socket : planner.machine.topology.sockets) {
        for (const MemoryNode& node : planner.machine.topology.nodes) {
            if (node.total_bytes > 0) {
                pairs.push_back(pair_of(planner, socket.id, node));
            }
        }
    }
    return pairs;
}

/// Whether a core can count all these at once, so that none is multiplexed.
bool fit_together(const std::vector<Selection>& events, const DramEvents& dram) {
    const std::string& pmu = events.front().pmu;
    std::set<RawConfig> counters;
    std::set<std::uint64_t> offcore_values;
    for (const Selection& event : events) {
        counters.insert(event.raw);
        if (dram.is_offcore(event)) {
            offcore_values.insert(event.raw.config1);
        }
    }
    const auto& registers = extra_registers(dram.cpu(), pmu);
    const auto offcore_registers =
        registers ? std::ranges::count(*registers, ExtraKind::offcore, &ExtraRegister::kind) : 0;
    const CoreDesign* design = find_core_design(dram.cpu(), pmu);
    // The NMI watchdog may hold one.
    const unsigned free_counters =
        design != nullptr ? std::max(design->general_counters, 3U) - 1 : 2;
    return counters.size() <= free_counters && std::ssize(offcore_values) <= offcore_registers;
}

/// Sorts the sums into as few passes as will hold them, in order.
std::vector<std::vector<DramEncoding>> passes_of(std::vector<DramEncoding> sums,
                                                 const DramEvents& dram) {
    std::vector<std::vector<DramEncoding>> passes;
    std::vector<Selection> together;
    for (DramEncoding& sum : sums) {
        together.insert(together.end(), sum.terms.begin(), sum.terms.end());
        if (passes.empty() || !fit_together(together, dram)) {
            passes.emplace_back();
            together = sum.terms;
        }
        passes.back().push_back(std::move(sum));
    }
    return passes;
}

PlannedTrial& add_pass(Planner& planner, Experiment experiment, unsigned repeats, const Pair& pair,
                       const std::vector<DramEncoding>& pass, const DramEvents& dram) {
    const Recipe& recipe = dram.recipe();
    PlannedTrial& planned = planner.add(experiment, pair.job, repeats);
    Trial& trial = planned.trial;
    trial.socket = pair.socket;
    trial.node = pair.job.node;
    trial.home_socket = pair.home_socket;
    trial.tolerance = recipe.tolerance;
    // A cache that resists thrashing keeps up to its own size from one sweep to the next.
    const KernelCost cost = cost_of(pair.job);
    const double cached = static_cast<double>(planner.cache_in_reach(pair.job.cpu)) /
                          static_cast<double>(pair.job.bytes);
    trial.expected = Range{static_cast<double>(cost.least_lines_read) * (1 - cached),
                           static_cast<double>(cost.most_lines_read)};
    if (recipe.always_write_allocates) {
        trial.likely = trial.expected->high;
    }
    for (const DramEncoding& sum : pass) {
        Subject& subject = trial.subjects.emplace_back(Subject{quantity_of(pair.locality)});
        subject.claims = sum.claims;
        subject.experimental = !recipe.experimental.empty();
        if (!fit_together(sum.terms, dram)) {
            subject.refusal = "the recipe adds more events than this core can count at once";
            continue;
        }
        for (const Selection& term : sum.terms) {
            planner.count_on_thread(planned, subject, *planner.core_pmu(pair.job.cpu), term.raw);
        }
    }
    return planned;
}

Subject count_uncore(const Planner& planner, PlannedTrial& planned, std::string_view key,
                     const std::vector<Selection>& sum, const DramEvents& dram) {
    Subject subject{quantity_of(Locality::any)};
    subject.claims = {dram.recipe_claim(key, sum)};
    for (const Selection& term : sum) {
        planner.count_on_boxes(planned, subject, term);
    }
    return subject;
}

/// These supplier bits, with the request and snoop bits of all terms of either locality. So a line
/// is seen even if it was prefetched into the L3, and whatever its snoop found.
Selection with_suppliers(std::uint64_t bits, const DramEvents& dram) {
    Selection selection = dram.terms(Locality::local).front();
    std::uint64_t& value = selection.raw.config1;
    for (const Locality locality : {Locality::local, Locality::remote}) {
        for (const Selection& term : dram.terms(locality)) {
            value |= dram.is_offcore(term) ? term.raw.config1 : 0;
        }
    }
    value = ((value | untried_snoop_bits(dram.cpu(), value)) & ~dram.recipe().supplier_bits) | bits;
    return selection;
}

/// Each encoding, and where it may lack the right snoop bit, the same with all of them.
std::vector<DramEncoding> encodings_to_measure(Locality locality, const DramEvents& dram) {
    std::vector<DramEncoding> sums = dram.encodings(locality);
    for (DramEncoding wide : dram.encodings(locality)) {
        RawConfig& raw = wide.terms.front().raw;
        const std::uint64_t untried = untried_snoop_bits(dram.cpu(), raw.config1);
        raw.config1 |= untried;
        const auto same = std::ranges::find(
            sums, raw, [](const DramEncoding& sum) { return sum.terms.front().raw; });
        if (same == sums.end()) {
            sums.push_back(std::move(wide));
        } else if (untried != 0) {
            same->claims.insert(same->claims.end(), wide.claims.begin(), wide.claims.end());
        }
    }
    return sums;
}

std::vector<Subject> bit_claims(const Planner& planner, const Pair& pair, const DramEvents& dram) {
    std::vector<Subject> subjects;
    for (const SupplierClaim& entry : dram.supplier_claims()) {
        if (entry.locality != pair.locality || entry.partial) {
            continue;
        }
        const Selection event = with_suppliers(entry.bits, dram);
        auto subject = std::ranges::find(subjects, event.raw, &Subject::raw);
        if (subject == subjects.end()) {
            const Pmu& pmu = *planner.core_pmu(pair.job.cpu);
            // A guest's nodes need not be the host's.
            const bool unconfirmed =
                !dram.recipe().experimental.empty() || planner.machine.conditions.virtual_machine;
            subject = subjects.insert(subjects.end(), {quantity_of(pair.locality),
                                                       {perf_spelling(event.raw, pmu, dram.cpu())},
                                                       pmu.name,
                                                       event.raw,
                                                       {},
                                                       unconfirmed});
        }
        if (subject->claims.empty() || entry.claim.source != own_source) {
            subject->claims.push_back(entry.claim);
        }
    }
    return subjects;
}

} // namespace

void plan_offcore_uncore(Planner& planner, const Recipe& recipe) {
    constexpr Experiment experiment = Experiment::offcore_uncore;
    const DramEvents dram(recipe, planner.database, planner.machine.cpu);
    if (const std::string& kind = dram.controllers().front().pmu; planner.boxes(kind).empty()) {
        planner.skip(experiment, planner.lacks(kind));
        return;
    }
    if (!recipe.experimental.empty()) {
        planner.plan.notes.push_back(
            fmt::format("The recipe {} is experimental and cannot fail: {}.", recipe.name,
                        recipe.experimental));
    }
    const bool has_home_agents =
        !dram.home_agents().empty() && !planner.boxes(dram.home_agents().front().pmu).empty();
    for (Pair& pair : all_pairs(planner)) {
        if (pair.obstacle.empty() && dram.terms(pair.locality).empty()) {
            pair.obstacle =
                fmt::format("the recipe has no event for {}", quantity_of(pair.locality));
        }
        if (!pair.obstacle.empty()) {
            planner.skip(experiment, pair.obstacle, pair.socket, pair.job.node);
            continue;
        }
        for (const auto& pass : passes_of(encodings_to_measure(pair.locality, dram), dram)) {
            PlannedTrial& planned =
                add_pass(planner, experiment, traffic_repeats, pair, pass, dram);
            planned.trial.controllers =
                count_uncore(planner, planned, "controllers", dram.controllers(), dram);
            if (!planner.boxes("uncore_hbm").empty()) {
                planned.trial.may_fall_short = "this CPU has HBM, which serves reads instead of "
                                               "the memory controllers unless the firmware sets "
                                               "flat mode";
            }
            if (has_home_agents) {
                planned.trial.home_agents =
                    count_uncore(planner, planned, "home-agents", dram.home_agents(), dram);
            }
        }
    }
}

void plan_bit_sweep(Planner& planner, const Recipe& recipe) {
    constexpr Experiment experiment = Experiment::bit_sweep;
    const DramEvents dram(recipe, planner.database, planner.machine.cpu);
    const Selection& local = dram.terms(Locality::local).front();
    if (recipe.supplier_bits == 0 || !dram.is_offcore(local)) {
        planner.skip(experiment, "the recipe names no offcore bits to sweep on this CPU");
        return;
    }
    const std::uint64_t swept =
        recipe.supplier_bits &
        find_extra_register(dram.cpu(), local.pmu, local.raw.config)->valid_mask;
    std::vector<DramEncoding> single_bits;
    for (std::uint64_t rest = swept; rest != 0; rest &= rest - 1) {
        single_bits.push_back({{with_suppliers(rest & ~(rest - 1), dram)}});
    }

    std::vector<Pair> pairs = all_pairs(planner);
    std::ranges::stable_partition(pairs, [](const Pair& pair) { return pair.obstacle.empty(); });
    for (const Locality locality : {Locality::local, Locality::remote}) {
        const auto pair = std::ranges::find(pairs, locality, &Pair::locality);
        if (pair == pairs.end() || !pair->obstacle.empty()) {
            planner.skip(experiment,
                         pair == pairs.end() ? "no usable socket has such memory" : pair->obstacle,
                         {}, {}, quantity_of(locality));
            continue;
        }
        std::vector<Subject> claims = bit_claims(planner, *pair, dram);
        for (const auto& pass : passes_of(single_bits, dram)) {
            Trial& trial = add_pass(planner, experiment, sweep_repeats, *pair, pass, dram).trial;
            trial.swept_bits = swept;
            trial.bit_claims = std::exchange(claims, {});
        }
    }
}

} // namespace evcheck
