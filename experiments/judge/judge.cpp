#include "experiments/judge/judge.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/bit_sweep.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/judge/disputed.hpp"
#include "experiments/judge/known_count.hpp"
#include "experiments/judge/tested_entries.hpp"
#include "experiments/offcore_caveats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace evcheck {
namespace {

using Sockets = TrialCounts::Sockets;

Check judge_placement(const TrialCounts& counts) {
    Check check = counts.new_check({"pages on their node"});
    if (!check.reason.empty()) {
        return check;
    }
    const Run& run = *counts.runs().back();
    check.reason = counts.doubt();
    check.verdict = check.reason.empty() ? Verdict::pass : Verdict::inconclusive;
    if (run.placed) {
        check.ratio = run.placed;
    }
    if (check.reason.empty()) {
        check.reason = fmt::format("{} ran on CPU {} with its pages on node {}{}", run.kernel,
                                   run.cpu, run.node, run.placed ? "" : ", the only one");
    }
    return check;
}

/// Why the uncore may have counted what the kernel did not cause, or missed what it did.
std::string disturbance(const TrialCounts& counts, const Subject& uncore, const Series& home,
                        double gap) {
    const Trial& trial = counts.trial();
    const double least = trial.expected.value_or(Range{}).low;
    // Other programs' traffic changes when the kernel starts, so subtracting it is not enough.
    if (gap < 2 * home.baseline + trial.tolerance * std::max(home.mean(), least)) {
        return fmt::format("other traffic, {} lines in a run, could explain the gap; repeat on a "
                           "quiet machine",
                           grouped(home.baseline));
    }
    const double elsewhere = counts.series(uncore, Sockets::others).mean();
    if (elsewhere > 2 * trial.tolerance * least) {
        return fmt::format("other sockets' memory delivered {} lines, so pages were misplaced or "
                           "another program ran",
                           grouped(elsewhere));
    }
    return "";
}

/// Why controllers that count too few may be right. A cache in front of them, or memory behind
/// others, lowers all their counts; only boxes that are silent while the rest have their share show
/// a fault.
std::string other_memory(const TrialCounts& counts, const Series& core, const Series& home) {
    const Trial& trial = counts.trial();
    const auto all = static_cast<double>(trial.controllers->events.size());
    const double live = all - static_cast<double>(counts.silent_events(*trial.controllers).size());
    const double least = 1 - trial.tolerance;
    const bool silence_explains =
        live > 0 && live < all && home.mean() >= least * core.mean() * live / all;
    if (silence_explains || trial.home_agents) {
        return "";
    }
    return first_of(
        {trial.may_fall_short,
         home.mean() < least * trial.expected.value_or(Range{}).low
             ? "the reads may have come from memory that these controllers do not serve, such as "
               "HBM used "
               "as a cache; check the firmware's memory mode, and that Linux lists every controller"
             : ""});
}

Check judge_against_uncore(const TrialCounts& counts, const Subject& subject, Party party,
                           const CpuId& cpu) {
    const Trial& trial = counts.trial();
    const bool controllers = party == Party::controllers;
    const Subject& uncore = controllers ? *trial.controllers : *trial.home_agents;
    const std::optional<Subject>& other = controllers ? trial.home_agents : trial.controllers;
    Check check = counts.new_check(subject);
    check.against = party;
    // The uncore takes more privilege, so what lifts its refusal lifts the core's too.
    check.reason = first_of({uncore.refusal, subject.refusal, counts.obstacle(uncore)});
    if (!check.reason.empty()) {
        return check;
    }
    const Series core = counts.series(subject);
    const Series home = counts.series(uncore, Sockets::home);
    TrafficComparison comparison;
    for (std::size_t run = 0; run < core.values.size(); ++run) {
        comparison.samples.push_back({core.values[run], home.values[run]});
    }
    comparison.slack = home.baseline / 2;
    comparison.doubt = first_of({counts.doubt(), core.doubt, home.doubt});
    if (comparison.doubt.empty() && std::max(core.mean(), home.mean()) < least_lines) {
        comparison.doubt = trial.expected.value_or(Range{}).low < least_lines
                               ? "that is too little traffic; use larger arrays"
                               : "neither side saw the workload's reads";
    }
    const std::string disturbed =
        disturbance(counts, uncore, home, std::abs(core.mean() - home.mean()));
    const std::uint64_t untried = untried_snoop_bits(cpu, subject.raw.config1);
    comparison.may_be_low = first_of(
        {disturbed, untried == 0
                        ? ""
                        : fmt::format("reads may report a snoop result that this offcore value "
                                      "leaves out ({}); see the check with all snoop bits",
                                      bit_list(untried))});
    comparison.may_be_high =
        first_of({disturbed, controllers ? other_memory(counts, core, home) : ""});
    comparison.likely = trial.likely;
    if (other && other->refusal.empty()) {
        const Series second = counts.series(*other, Sockets::home);
        comparison.second_reference =
            second.doubt.empty() ? std::optional(second.mean()) : std::nullopt;
    }
    check.expected = trial.expected;
    decide(check, comparison);

    if (check.odd_one_out == party) {
        check.claims = uncore.claims;
    }
    const std::vector<std::string> silent = counts.silent_events(uncore);
    if (check.verdict != Verdict::pass && check.measured > check.reference && !silent.empty()) {
        check.reason += "; nothing came from " + join(silent, ", ");
    }
    return check;
}

void judge_trial(const TrialCounts& counts, const CpuId& cpu, std::vector<Check>& checks) {
    const Trial& trial = counts.trial();
    if (trial.experiment == Experiment::placement) {
        checks.push_back(judge_placement(counts));
    } else if (trial.subjects.empty()) {
        checks.push_back(counts.new_check({}));
    }
    for (const Subject& subject : trial.subjects) {
        if (!trial.controllers) {
            checks.push_back(judge_known_count(counts, subject));
            continue;
        }
        checks.push_back(judge_against_uncore(counts, subject, Party::controllers, cpu));
        if (trial.home_agents && checks.back().verdict != Verdict::skipped) {
            checks.push_back(judge_against_uncore(counts, subject, Party::home_agents, cpu));
        }
    }
}

} // namespace

void judge_trials(Result& result) {
    result.checks.clear();
    result.notes.clear();
    const std::vector<TrialCounts> trials = TrialCounts::of(result);
    std::vector<const TrialCounts*> sweep;
    std::vector<const TrialCounts*> core_events;
    std::vector<const TrialCounts*> disputed;
    for (const TrialCounts& counts : trials) {
        if (counts.trial().swept_bits != 0) {
            sweep.push_back(&counts);
        } else if (counts.trial().experiment == Experiment::core_events) {
            core_events.push_back(&counts);
        } else if (counts.trial().experiment == Experiment::disputed) {
            disputed.push_back(&counts);
        } else {
            judge_trial(counts, result.identity.cpu.value_or(CpuId{}), result.checks);
        }
    }
    judge_bit_sweep(sweep, result);
    std::ranges::move(judge_core_events(core_events), std::back_inserter(result.checks));
    std::ranges::move(judge_disputed(disputed), std::back_inserter(result.checks));
    std::ranges::stable_sort(result.checks, {}, &Check::experiment);
    result.entries_tested = 0;
    for (const auto& [source, entries] : tested_entries(result)) {
        *result.entries_tested += entries;
    }
    if (result.interrupted) {
        result.notes.emplace_back(result.runs.empty()
                                      ? "The run did not finish, and this result holds no counts."
                                      : "The run did not finish; what it had measured was kept.");
    }
}

Outcome outcome_of(const std::vector<Result>& results) {
    Outcome outcome = Outcome::undecided;
    for (const Result& result : results) {
        for (const Check& check : result.checks) {
            if (check.verdict == Verdict::fail) {
                return Outcome::failed;
            }
            if (check.verdict == Verdict::pass && tests_hardware_event(check.experiment)) {
                outcome = Outcome::decided;
            }
        }
    }
    return outcome;
}

} // namespace evcheck
