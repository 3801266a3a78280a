#include "experiments/judge/judge.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/bit_sweep.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace evcheck {
namespace {

using Sockets = TrialCounts::Sockets;

std::string first_of(std::initializer_list<std::string> doubts) {
    const auto* found =
        std::ranges::find_if(doubts, [](const auto& text) { return !text.empty(); });
    return found == doubts.end() ? "" : *found;
}

/// The workload fixes the count, or a range for it.
Check judge_known_count(const TrialCounts& counts, const Subject& subject) {
    const Trial& trial = counts.trial();
    Check check = counts.new_check(subject);
    if (!check.reason.empty()) {
        return check;
    }
    const bool per_socket = trial.home_socket.has_value();
    Series series = counts.series(subject, per_socket ? Sockets::home : Sockets::all);
    TrafficComparison comparison;
    if (trial.experiment == Experiment::socket_counting) {
        // Other programs on the same CPU can only add to the count.
        series.values = {std::ranges::min(series.values)};
        comparison.may_be_high = "other programs also caused some; repeat on a quiet machine";
    }
    const Range expected = trial.expected.value_or(Range{});
    const bool only_shows = trial.experiment == Experiment::event_response;
    const double reference =
        only_shows ? expected.high : std::clamp(series.mean(), expected.low, expected.high);
    for (const double value : series.values) {
        comparison.samples.push_back({value, reference});
    }
    comparison.doubt = first_of({series.doubt, counts.doubt()});
    if (only_shows && comparison.doubt.empty()) {
        comparison.doubt = no_known_count;
    }
    check.against = Party::workload;
    check.expected = expected;
    decide(check, comparison);
    return check;
}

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

Check judge_against_uncore(const TrialCounts& counts, const Subject& subject, Party party) {
    const Trial& trial = counts.trial();
    const bool controllers = party == Party::controllers;
    const Subject& uncore = controllers ? *trial.controllers : *trial.home_agents;
    const std::optional<Subject>& other = controllers ? trial.home_agents : trial.controllers;
    Check check = counts.new_check(subject);
    check.against = party;
    check.reason = first_of({subject.refusal, counts.obstacle(uncore)});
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
    comparison.doubt = first_of({core.doubt, home.doubt, counts.doubt()});
    if (comparison.doubt.empty() && std::max(core.mean(), home.mean()) < least_lines) {
        comparison.doubt = trial.expected.value_or(Range{}).low < least_lines
                               ? "that is too little traffic; use larger arrays"
                               : "neither side saw the kernel's traffic";
    }
    comparison.may_be_low = disturbance(counts, uncore, home, std::abs(core.mean() - home.mean()));
    comparison.may_be_high = comparison.may_be_low;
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

void judge_trial(const TrialCounts& counts, std::vector<Check>& checks) {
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
        checks.push_back(judge_against_uncore(counts, subject, Party::controllers));
        if (trial.home_agents && checks.back().verdict != Verdict::skipped) {
            checks.push_back(judge_against_uncore(counts, subject, Party::home_agents));
        }
    }
}

} // namespace

void judge_trials(Result& result) {
    result.checks.clear();
    result.notes.clear();
    const std::vector<TrialCounts> trials = TrialCounts::of(result);
    std::vector<const TrialCounts*> sweep;
    for (const TrialCounts& counts : trials) {
        if (counts.trial().swept_bits != 0) {
            sweep.push_back(&counts);
        } else {
            judge_trial(counts, result.checks);
        }
    }
    judge_bit_sweep(sweep, result);
    std::ranges::stable_sort(result.checks, {}, &Check::experiment);
    if (result.interrupted) {
        result.notes.emplace_back("The run did not finish; what it had measured was kept.");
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
