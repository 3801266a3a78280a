#include "experiments/judge/known_count.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/judge/judge.hpp"
#include "microbench/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

// How far a control may be off, as a share of its operations. Between the two it decides nothing.
constexpr double control_holds_within = 0.1;
constexpr double fails_beyond = 0.4;
/// No speculation, and no erratum on record, takes an event below this share of its count.
constexpr double least_share_of_inexact = 0.1;

/// What one control shows.
struct ControlOutcome {
    Verdict verdict = Verdict::inconclusive;
    std::string reason;
    bool is_shortfall = false;
    const ControlRun* run = nullptr;
    Range expected;
    double counted = 0;
};

struct TestedEncoding {
    const TrialCounts* main = nullptr;
    Check check;
    std::vector<ControlOutcome> controls;

    const Subject& subject() const { return main->trial().subjects.front(); }
};

std::string excuse_for_silence(const Trial& trial, double counted) {
    return counted == 0 ? trial.may_be_silent : "";
}

ControlOutcome judge_control(const TrialCounts& counts) {
    const Trial& trial = counts.trial();
    const Subject& subject = trial.subjects.front();
    const Series series = counts.series(subject);
    ControlOutcome outcome{.run = &*trial.control,
                           .expected = trial.expected.value_or(Range{}),
                           .counted = series.mean()};
    if (const std::string doubt =
            first_of({counts.obstacle(subject), counts.doubt(), series.doubt});
        !doubt.empty()) {
        outcome.reason =
            fmt::format("its count under {} is missing: {}", trial.control->workload, doubt);
        return outcome;
    }
    const Range& expected = outcome.expected;
    const auto [least, most] = std::ranges::minmax(series.values);
    outcome.is_shortfall = outcome.counted < expected.low;
    if (std::max(most - expected.high, expected.low - least) <=
        control_holds_within * trial.control->operations) {
        outcome.verdict = Verdict::pass;
    } else if (std::max(least - expected.high, expected.low - most) >
               fails_beyond * trial.control->operations) {
        outcome.verdict = Verdict::fail;
    }
    outcome.reason =
        fmt::format("it counted {} under {} {}, which cause {}", grouped(outcome.counted),
                    grouped(trial.control->operations), trial.control->workload,
                    expected.high == 0 ? "none" : describe(expected));
    return outcome;
}

class CoreEventJudge {
public:
    explicit CoreEventJudge(const std::vector<TestedEncoding>& encodings) : encodings_(encodings) {}

    Check verdict_on(const TestedEncoding& encoding) const {
        Check check = encoding.check;
        if (check.verdict == Verdict::fail || !check.measured) {
            return check;
        }
        const Trial& trial = encoding.main->trial();
        if (!excuse_for_silence(trial, *check.measured).empty()) {
            return verdict_on_silent(encoding);
        }
        if (check.experimental && is_sound(encoding) && trial.may_fall_short.empty() &&
            is_far_off(encoding)) {
            return refuted(check, fmt::format("counted {} {}, where the workload causes {}",
                                              grouped(*check.measured), check.quantity,
                                              describe(*check.expected)));
        }
        for (const ControlOutcome& control : encoding.controls) {
            if (control.verdict == Verdict::fail && excuse_for(encoding, control).empty()) {
                check.measured = control.counted;
                check.expected = control.expected;
                check.reference =
                    std::clamp(control.counted, control.expected.low, control.expected.high);
                check.ratio = *check.reference > 0
                                  ? std::optional(control.counted / *check.reference)
                                  : std::nullopt;
                check.uncertainty.reset();
                return refuted(check, fmt::format("the event does not count {}: {}", check.quantity,
                                                  control.reason));
            }
        }
        return check.verdict == Verdict::pass ? with_controls(check, encoding) : check;
    }

private:
    static bool is_sound(const TestedEncoding& encoding) {
        return encoding.main->doubt().empty() &&
               encoding.main->series(encoding.subject()).doubt.empty();
    }

    static Check refuted(Check check, const std::string& reason) {
        check.verdict = Verdict::fail;
        check.experimental = false;
        check.reason = check.claims.empty()
                           ? reason
                           : fmt::format("{}; this refutes {}", reason, describe(check.claims));
        return check;
    }

    /// Other encodings of the same quantity on the same PMU that passed their main trial.
    template <typename Predicate>
    bool has_rival(const TestedEncoding& encoding, Predicate holds) const {
        return std::ranges::any_of(encodings_, [&](const TestedEncoding& other) {
            return other.check.raw != encoding.check.raw && other.check.pmu == encoding.check.pmu &&
                   other.check.quantity == encoding.check.quantity &&
                   other.check.verdict == Verdict::pass && holds(other);
        });
    }

    bool has_passing_namesake(const TestedEncoding& encoding) const {
        const auto key_of = [](const Claim& claim) { return name_key(claim.event); };
        const std::vector<Claim>& claims = encoding.check.claims;
        return has_rival(encoding, [&](const TestedEncoding& other) {
            return std::ranges::find_first_of(claims, other.check.claims, {}, key_of, key_of) !=
                   claims.end();
        });
    }

    /// An erratum can silence an event, but not while another table's code for it counts.
    bool must_not_fall_short(const TestedEncoding& encoding) const {
        return !encoding.check.experimental || encoding.subject().only_overcounts ||
               has_passing_namesake(encoding);
    }

    /// If another table's code for the name counts, then the core has the event.
    Check verdict_on_silent(const TestedEncoding& encoding) const {
        const Check& check = encoding.check;
        return is_sound(encoding) && encoding.main->trial().may_fall_short.empty() &&
                       has_passing_namesake(encoding)
                   ? refuted(check, fmt::format("counted no {}, where the workload causes {}, as "
                                                "another table's encoding shows",
                                                check.quantity, describe(*check.expected)))
                   : check;
    }

    bool is_far_off(const TestedEncoding& encoding) const {
        const double counted = *encoding.check.measured;
        const Range& expected = *encoding.check.expected;
        if (has_passing_namesake(encoding)) {
            return counted < (1 - fails_beyond) * expected.low ||
                   counted > (1 + fails_beyond) * expected.high;
        }
        return counted < least_share_of_inexact * expected.low && must_not_fall_short(encoding);
    }

    /// Why a control that is far off refutes nothing, or empty.
    std::string excuse_for(const TestedEncoding& encoding, const ControlOutcome& control) const {
        if (control.is_shortfall) {
            return first_of({encoding.main->trial().may_fall_short,
                             must_not_fall_short(encoding) ? "" : "this event has errata"});
        }
        if (encoding.check.experimental && control.expected.low > 0) {
            return "this event also counts speculative work";
        }
        const auto stayed_quiet = [&](const TestedEncoding& other) {
            return std::ranges::any_of(other.controls, [&](const ControlOutcome& theirs) {
                return theirs.run->workload == control.run->workload &&
                       theirs.verdict == Verdict::pass;
            });
        };
        return control.run->depends_on_others && !has_rival(encoding, stayed_quiet)
                   ? "other programs may have filled the cache; repeat on a quiet machine"
                   : "";
    }

    Check with_controls(Check check, const TestedEncoding& encoding) const {
        const auto open =
            std::ranges::find_if(encoding.controls, [](const ControlOutcome& control) {
                return control.verdict != Verdict::pass;
            });
        if (open != encoding.controls.end()) {
            const std::string excuse =
                open->verdict == Verdict::fail ? excuse_for(encoding, *open) : "";
            check.verdict = Verdict::inconclusive;
            check.reason +=
                fmt::format("; but {}{}{}", open->reason, excuse.empty() ? "" : "; ", excuse);
            return check;
        }
        for (const ControlOutcome& control : encoding.controls) {
            check.reason += "; " + control.reason;
        }
        // Results of release 0.1 have no controls.
        if (encoding.controls.empty() &&
            encoding.main->trial().kernel == to_string(Kernel::chase)) {
            check.verdict = Verdict::inconclusive;
            check.reason += "; but every load of this workload misses, so an event that counts all "
                            "loads would do the "
                            "same; run again, which adds workloads that hit";
        }
        return check;
    }

    const std::vector<TestedEncoding>& encodings_;
};

} // namespace

Check judge_known_count(const TrialCounts& counts, const Subject& subject) {
    const Trial& trial = counts.trial();
    Check check = counts.new_check(subject);
    if (!check.reason.empty()) {
        return check;
    }
    Series series = counts.series_near_work(subject);
    TrafficComparison comparison;
    comparison.may_be_low =
        first_of({excuse_for_silence(trial, series.mean()), trial.may_fall_short});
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
    comparison.doubt = first_of({counts.doubt(), series.doubt});
    if (only_shows && comparison.doubt.empty()) {
        comparison.doubt = no_known_count;
    }
    check.against = Party::workload;
    check.expected = expected;
    decide(check, comparison);
    return check;
}

std::vector<Check> judge_core_events(const std::vector<const TrialCounts*>& trials) {
    std::vector<TestedEncoding> encodings;
    const auto is_control = [](const TrialCounts* counts) {
        return counts->trial().control && !counts->trial().subjects.empty();
    };
    for (const TrialCounts* counts : trials) {
        const std::vector<Subject>& subjects = counts->trial().subjects;
        if (is_control(counts)) {
            continue;
        }
        TestedEncoding& encoding = encodings.emplace_back(
            counts, subjects.empty() ? counts->new_check({})
                                     : judge_known_count(*counts, subjects.front()));
        for (const TrialCounts* other : trials) {
            if (is_control(other) && !subjects.empty() &&
                other->trial().subjects.front().quantity == subjects.front().quantity &&
                other->trial().subjects.front().events == subjects.front().events) {
                encoding.controls.push_back(judge_control(*other));
            }
        }
    }
    const CoreEventJudge judge(encodings);
    std::vector<Check> checks;
    checks.reserve(encodings.size());
    for (const TestedEncoding& encoding : encodings) {
        checks.push_back(judge.verdict_on(encoding));
    }
    return checks;
}

} // namespace evcheck
