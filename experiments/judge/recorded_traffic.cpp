#include "experiments/judge/recorded_traffic.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/recorded_scene.hpp"
#include "experiments/judge/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace evcheck {
namespace {

using Socket = SocketLines::Socket; // nothing: the whole machine

/// The sockets that can each be judged alone, or else the whole machine.
std::vector<Socket> homes_in(const Interval& interval, const SocketLines& uncore) {
    const bool by_socket =
        uncore.is_by_socket() && std::ranges::all_of(interval.core, [](const CoreSum& sum) {
            return sum.lines.is_by_socket();
        });
    std::vector<Socket> busy = uncore.sockets();
    double most = 0;
    for (const Socket socket : busy) {
        most = std::max(most, uncore.lines(socket));
    }
    if (!by_socket || most < least_lines) {
        return {std::nullopt};
    }
    std::erase_if(busy, [&](Socket socket) { return uncore.lines(socket) < busy_share * most; });
    const bool crosses_sockets = std::ranges::any_of(interval.core, [&](const CoreSum& sum) {
        return sum.role.locality != Locality::local &&
               sum.lines.lines(std::nullopt) > significant_share * most;
    });
    return busy.size() > 1 && crosses_sockets ? std::vector<Socket>{std::nullopt} : busy;
}

/// Intervals that show the same thing are the samples of one check.
class MergedAttempts {
public:
    void add(RecordedAttempt attempt) {
        const Check& check = attempt.check;
        TrafficComparison& more = attempt.comparison;
        // An interval in which both sides agree has nothing to excuse in the others.
        const auto [measured, reference] = more.samples.front();
        if (std::abs(measured - reference) <= *check.tolerance * reference) {
            more.may_be_low = more.may_be_high = "";
        }
        const std::string key = fmt::format("{} {} {} {} {} {}", check.event, check.quantity,
                                            check.socket.value_or(~0U), check.node.value_or(~0U),
                                            to_string(*check.against), more.doubt);
        const auto [entry, is_new] = positions_.try_emplace(key, attempts_.size());
        if (is_new) {
            attempts_.push_back(std::move(attempt));
            return;
        }
        RecordedAttempt& merged = attempts_[entry->second];
        TrafficComparison& all = merged.comparison;
        const auto before = static_cast<double>(all.samples.size());
        // perf reads its events in turn, so what one interval lacks the next has too much of. In
        // the short last one that would look like noise.
        if (merged.seconds && attempt.seconds && *attempt.seconds < *merged.seconds / before / 2) {
            all.samples.back().measured += measured;
            all.samples.back().reference += reference;
        } else {
            all.samples.push_back({measured, reference});
        }
        all.slack = (all.slack * before + more.slack) / (before + 1);
        all.may_be_low = first_objection({all.may_be_low, more.may_be_low});
        all.may_be_high = first_objection({all.may_be_high, more.may_be_high});
        if (all.second_reference && more.second_reference) {
            all.second_reference =
                (*all.second_reference * before + *more.second_reference) / (before + 1);
        }
        if (merged.seconds && attempt.seconds) {
            *merged.seconds += *attempt.seconds;
        }
    }

    std::vector<RecordedAttempt> take() && {
        // The intervals before and after the workload say nothing.
        if (!std::ranges::all_of(attempts_, &RecordedAttempt::is_quiet)) {
            std::erase_if(attempts_, [](const RecordedAttempt& item) { return item.is_quiet; });
        }
        return std::move(attempts_);
    }

private:
    std::vector<RecordedAttempt> attempts_;
    std::map<std::string, std::size_t> positions_;
};

Check conclude_attempt(RecordedAttempt attempt, const Recipe& recipe) {
    TrafficComparison& comparison = attempt.comparison;
    if (attempt.seconds.value_or(least_seconds_to_fail) < least_seconds_to_fail) {
        comparison.may_be_low = comparison.may_be_high =
            "perf starts and stops events one after the other, which in so short a run may explain "
            "the gap; record for several seconds";
    }
    decide(attempt.check, comparison);
    if (attempt.is_joint && attempt.check.verdict == Verdict::fail) {
        attempt.check.claims.clear();
        decide(attempt.check, comparison);
        attempt.check.reason += "; to learn which event is wrong, record --per-socket under a "
                                "workload that reads one socket's memory from one socket";
    }
    if (attempt.check.verdict == Verdict::pass && !attempt.check.node &&
        attempt.check.quantity == quantity_of(Locality::remote)) {
        attempt.check.reason += "; only --per-socket would show that these reads were remote";
    }
    const std::uint64_t suppliers = attempt.check.raw->config1 & recipe.supplier_bits;
    if (suppliers != 0 && !contains(attempt.check.event, " + ")) {
        attempt.check.reason.insert(0, fmt::format("offcore {} ", bit_list(suppliers)));
    }
    return std::move(attempt.check);
}

} // namespace

std::string missing_boxes(const SocketLines& uncore, Socket socket, double wanted,
                          const Recipe* recipe) {
    const double factor =
        uncore.unseen_factor(socket, recipe != nullptr ? recipe->boxes : std::nullopt);
    const double tolerance = recipe != nullptr ? recipe->tolerance : default_tolerance;
    return factor > 1 && wanted <= uncore.lines(socket) * factor * (1 + tolerance)
               ? "the file may lack some of the socket's boxes; to count all of them, name the PMU "
                 "without a number"
               : "";
}

std::vector<Check> compare_core_with_uncore(const std::vector<Interval>& intervals,
                                            const Recipe& recipe,
                                            const RecordedCoverage& coverage) {
    const std::string of_the_run = first_objection(
        {coverage.doubt_about_run(), coverage.doubt_about_sockets(), coverage.doubt_about_cpus()});
    MergedAttempts merged;
    for (const Interval& interval : intervals) {
        for (const Party party : {Party::controllers, Party::home_agents}) {
            const SocketLines& uncore =
                party == Party::controllers ? interval.controllers : interval.home_agents;
            if (uncore.empty() || interval.core.empty()) {
                continue;
            }
            const RecordedSetting setting{
                interval,
                recipe,
                coverage,
                party,
                window_of(interval, coverage.has_several_intervals()),
                first_objection({of_the_run, coverage.doubt_about(uncore, std::nullopt),
                                 interval.has_too_many_events
                                     ? "no core counts so many events at once; count fewer"
                                     : ""})};
            for (const Socket home : homes_in(interval, uncore)) {
                for (RecordedAttempt& attempt : attempts_on(setting, home)) {
                    merged.add(std::move(attempt));
                }
            }
        }
    }
    std::vector<Check> checks;
    for (RecordedAttempt& attempt : std::move(merged).take()) {
        checks.push_back(conclude_attempt(std::move(attempt), recipe));
    }
    return checks;
}

std::vector<Check> compare_core_with_uncore(const std::vector<Interval>& intervals,
                                            const Recipe& recipe) {
    std::vector<RecordedRow> rows;
    const auto add = [&rows](const SocketLines& lines) {
        for (const Socket socket : lines.sockets()) {
            std::ranges::copy(lines.rows(socket), std::back_inserter(rows));
        }
    };
    for (const Interval& interval : intervals) {
        add(interval.controllers);
        add(interval.home_agents);
        for (const CoreSum& sum : interval.core) {
            add(sum.lines);
        }
    }
    return compare_core_with_uncore(intervals, recipe, RecordedCoverage({}, rows, &recipe));
}

} // namespace evcheck
