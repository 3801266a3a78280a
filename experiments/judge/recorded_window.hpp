// How long counters counted, and whether traffic stands out from an idle machine's.
#pragma once

#include "experiments/judge/interval.hpp"

namespace evcheck {

/// perf starts and stops events one after the other. In less time than this, that shows.
inline constexpr double least_seconds_to_fail = 0.5;

struct RecordedWindow {
    std::optional<double> seconds; // if not exact, the most that it can have lasted
    bool is_exact = false;

    /// At more than an idle server reads; true if the length is not known.
    bool is_loaded(double lines) const;
    /// What to say where it is not.
    std::string too_little_traffic() const;
    /// More than devices and idle memory controllers can read on so many sockets, which no core
    /// counts; false if the length is not known.
    bool exceeds_background(double lines, std::size_t sockets) const;
};

/// A lone interval may be an excerpt, and then its time stamp is not its length.
RecordedWindow window_of(const Interval& interval, bool has_several_intervals);

/// Whether the running times show that the two were enabled for different times.
bool ran_apart(const RecordedRow& core, const RecordedRow& uncore);

} // namespace evcheck
