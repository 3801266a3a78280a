#include "experiments/judge/disputed.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace evcheck {
namespace {

/// Under this share of the lines that a workload reads, an event does not count reads.
constexpr double least_share_of_reads = 0.1;

struct ShownEncoding {
    Check check;
    /// Set if the entry's name says that it counts all reads of DRAM.
    const TrialCounts* reading = nullptr;
    /// No workload reads more lines than it states, so an event that counts more is no count of
    /// reads.
    bool stays_within_reads = true;
};

void add_response(ShownEncoding& shown, const TrialCounts& counts) {
    const Trial& trial = counts.trial();
    const Subject& subject = trial.subjects.front();
    const Series series = counts.series_near_work(subject);
    if (const std::string obstacle = first_of({counts.obstacle(subject), series.doubt});
        !obstacle.empty()) {
        shown.check.reason = obstacle;
        shown.stays_within_reads = false;
        return;
    }
    const Response& response = shown.check.responses.emplace_back(
        subject.quantity, trial.expected.value_or(Range{}).high, std::max(series.mean(), 0.0));
    shown.stays_within_reads =
        shown.stays_within_reads && response.counted <= response.caused * (1 + trial.tolerance);
    shown.reading = trial.likely && counts.doubt().empty() ? &counts : shown.reading;
}

std::string responses_text(const Check& check) {
    std::vector<std::string> parts;
    for (const Response& response : check.responses) {
        if (response.counted > 0) {
            parts.push_back(fmt::format("{} under {} {}", grouped(response.counted),
                                        grouped(response.caused), response.workload));
        }
    }
    if (const std::size_t silent = check.responses.size() - parts.size(); silent > 0) {
        parts.push_back("nothing under " +
                        counted(silent, parts.empty() ? "workload" : "other workload"));
    }
    return "it counted " + join(parts, ", ");
}

/// Of the least that the reading workload must read.
double share_of_reads(const ShownEncoding& shown) {
    const Trial& trial = shown.reading->trial();
    return shown.reading->series_near_work(trial.subjects.front()).mean() /
           trial.expected.value_or(Range{}).low;
}

bool counts_reads(const ShownEncoding& shown) {
    return shown.reading != nullptr && shown.stays_within_reads &&
           share_of_reads(shown) >= 1 - shown.reading->trial().tolerance;
}

} // namespace

std::vector<Check> judge_disputed(const std::vector<const TrialCounts*>& trials) {
    std::map<std::tuple<std::string_view, std::string_view, RawConfig>, ShownEncoding> encodings;
    std::vector<Check> checks;
    for (const TrialCounts* counts : trials) {
        const Trial& trial = counts->trial();
        if (trial.disputed_entry.empty() || trial.subjects.empty()) {
            checks.push_back(
                counts->new_check(trial.subjects.empty() ? Subject{} : trial.subjects.front()));
            continue;
        }
        const Subject& subject = trial.subjects.front();
        ShownEncoding& shown = encodings
                                   .try_emplace({trial.disputed_entry, subject.pmu, subject.raw},
                                                counts->new_check(subject))
                                   .first->second;
        shown.check.quantity = trial.disputed_entry;
        shown.check.tolerance.reset();
        // As perf takes it for all boxes.
        if (subject.events.size() > 1 && contains(subject.events.front(), "/")) {
            shown.check.event =
                subject.pmu + subject.events.front().substr(subject.events.front().find('/'));
        }
        add_response(shown, *counts);
    }
    for (const auto& [key, shown] : encodings) {
        Check& check = checks.emplace_back(shown.check);
        if (check.responses.empty()) {
            continue;
        }
        // Only where another encoding sees the reads is it shown that these controllers serve them.
        const bool is_refuted = shown.reading != nullptr &&
                                share_of_reads(shown) < least_share_of_reads &&
                                std::ranges::any_of(
                                    encodings,
                                    [&](const auto& other) {
                                        return other.second.check.quantity == check.quantity &&
                                               counts_reads(other.second);
                                    });
        if (counts_reads(shown)) {
            check.verdict = Verdict::pass;
            check.reason = "it counts reads of DRAM: " + responses_text(check);
        } else if (is_refuted) {
            check.verdict = Verdict::fail;
            check.reason = fmt::format("it misses the reads of DRAM that another table's encoding "
                                       "sees: {}; this refutes {}",
                                       responses_text(check), describe(check.claims));
        } else {
            check.verdict = Verdict::inconclusive;
            check.reason = "the right count is not known, so this only shows what was counted: " +
                           responses_text(check);
        }
    }
    return checks;
}

} // namespace evcheck
