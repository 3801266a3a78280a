// One interval's traffic on one socket's memory, and what may be concluded from it.
#pragma once

#include "experiments/judge/comparison.hpp"
#include "experiments/judge/recorded_coverage.hpp"
#include "experiments/judge/recorded_window.hpp"

namespace evcheck {

/// Of the busiest socket's traffic; a socket with less shows only background.
inline constexpr double busy_share = 0.05;
/// Of the traffic in question; a core count below it is not part of the workload.
inline constexpr double significant_share = 0.01;

struct RecordedAttempt {
    Check check;
    TrafficComparison comparison;
    bool is_quiet = false;
    std::optional<double> seconds;
    bool is_joint = false; // of two events, either of which may be the wrong one
};

/// What all comparisons with one kind of uncore count in one interval share.
struct RecordedSetting {
    const Interval& interval;
    const Recipe& recipe;
    const RecordedCoverage& coverage;
    Party party;
    RecordedWindow window;
    std::string doubt; // about the run, its sockets, its CPUs or these boxes
};

/// One for each sum of core events that should account for the reads from `home`, or from all
/// sockets.
std::vector<RecordedAttempt> attempts_on(const RecordedSetting& setting, SocketLines::Socket home);

/// The first that is not empty.
std::string first_objection(std::initializer_list<std::string> objections);

/// What to say where nothing shows that perf counted on every CPU.
inline constexpr std::string_view cpus_not_shown =
    "this output does not show that perf counted on every CPU; record with -a and without -x, -j "
    "or -I, or add --whole-machine";

} // namespace evcheck
