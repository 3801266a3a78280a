#include "experiments/judge/trial_counts.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace evcheck {
namespace {

constexpr double least_placed = 0.99;
constexpr std::size_t least_runs = 2; // for a confidence interval

bool belongs_to(const Count& count, const Subject& subject) {
    return std::ranges::find(subject.events, count.event) != subject.events.end();
}

std::string doubt_about(const Count& count) {
    if (!count.value) {
        return fmt::format("{} never got a counter; stop other profilers and the NMI watchdog",
                           count.event);
    }
    const double share =
        count.enabled_ns && count.running_ns && *count.enabled_ns > 0
            ? static_cast<double>(*count.running_ns) / static_cast<double>(*count.enabled_ns)
            : 1;
    if (count.state == CountState::multiplexed || share < 1) {
        return fmt::format("{} was multiplexed and ran for {} of the time; stop other profilers",
                           count.event, percent(share));
    }
    return "";
}

} // namespace

double Series::mean() const {
    return values.empty() ? 0
                          : std::accumulate(values.begin(), values.end(), 0.0) /
                                static_cast<double>(values.size());
}

std::vector<TrialCounts> TrialCounts::of(const Result& result) {
    std::vector<Window> windows(result.runs.size());
    for (const Count& count : result.counts) {
        if (count.run) {
            windows.at(*count.run).counts.push_back(&count);
        }
    }
    std::vector<TrialCounts> all(result.trials.size());
    for (std::size_t index = 0; index < all.size(); ++index) {
        all[index].trial_ = &result.trials[index];
        all[index].has_several_nodes_ = result.identity.nodes.size() > 1;
    }
    for (std::size_t index = 0; index < windows.size(); ++index) {
        windows[index].run = &result.runs[index];
        all.at(result.runs[index].trial).windows_.push_back(std::move(windows[index]));
    }
    return all;
}

Series TrialCounts::series(const Subject& subject, Sockets sockets) const {
    Series series;
    for (const Window& window : windows_) {
        const Run& run = *window.run;
        double sum = 0;
        double baseline = 0;
        std::size_t found = 0;
        for (const Count* count : window.counts) {
            const bool at_home = socket_of_scope(count->scope) == trial_->home_socket;
            if (!belongs_to(*count, subject) ||
                (sockets != Sockets::all && at_home != (sockets == Sockets::home))) {
                continue;
            }
            ++found;
            if (series.doubt.empty()) {
                series.doubt = doubt_about(*count);
            }
            sum += count->value.value_or(0);
            if (count->idle && run.idle_seconds > 0) {
                baseline += *count->idle * run.seconds / run.idle_seconds;
            }
        }
        if (found < (sockets == Sockets::all ? subject.events.size() : 1)) {
            series.doubt = "the result lacks a count of " + join(subject.events, " + ");
        }
        series.values.push_back(sum - baseline);
        series.baseline += baseline / static_cast<double>(windows_.size());
    }
    return series;
}

Series TrialCounts::series_near_work(const Subject& subject) const {
    return series(subject, trial_->home_socket ? Sockets::home : Sockets::all);
}

std::string TrialCounts::obstacle(const Subject& subject) const {
    if (!subject.refusal.empty()) {
        return subject.refusal;
    }
    if (!windows_.empty()) {
        return "";
    }
    return trial_->skipped.empty() ? "the result holds no run for it" : trial_->skipped;
}

std::string TrialCounts::doubt() const {
    for (const Window& window : windows_) {
        const Run& run = *window.run;
        if (!run.stayed_on_cpu) {
            return fmt::format("the thread did not stay on CPU {}", run.cpu);
        }
        if (trial_->node && run.placed && *run.placed < least_placed) {
            return fmt::format("pages were misplaced: only {} lay on node {}; check the cpuset and "
                               "the node's free memory",
                               percent(*run.placed), run.node);
        }
        if (trial_->node && !run.placed && has_several_nodes_) {
            return "the kernel would not say where the pages lay; allow the move_pages system call";
        }
    }
    if (windows_.size() < least_runs && trial_->experiment != Experiment::placement) {
        return "one run gives no confidence interval";
    }
    return "";
}

std::vector<std::string> TrialCounts::silent_events(const Subject& subject) const {
    std::map<std::string, double> totals;
    for (const Window& window : windows_) {
        for (const Count* count : window.counts) {
            if (belongs_to(*count, subject) &&
                socket_of_scope(count->scope) == trial_->home_socket) {
                totals[count->event] += count->value.value_or(0);
            }
        }
    }
    std::vector<std::string> silent;
    for (const auto& [event, total] : totals) {
        if (total == 0) {
            silent.push_back(event);
        }
    }
    return silent;
}

std::vector<const Run*> TrialCounts::runs() const {
    std::vector<const Run*> runs;
    runs.reserve(windows_.size());
    for (const Window& window : windows_) {
        runs.push_back(window.run);
    }
    return runs;
}

Check TrialCounts::new_check(const Subject& subject) const {
    Check check{trial_->experiment};
    check.quantity = subject.quantity;
    check.claims = subject.claims;
    check.experimental = subject.experimental;
    check.socket = trial_->socket;
    check.node = trial_->node;
    check.reason = obstacle(subject);
    if (!subject.events.empty()) {
        check.event = join(subject.events, " + ");
        check.pmu = subject.pmu;
        check.raw = subject.raw;
        check.tolerance = trial_->tolerance;
    }
    return check;
}

} // namespace evcheck
