#include "experiments/judge/recorded_window.hpp"

#include "microbench/kernel.hpp"

#include <algorithm>
#include <cmath>

namespace evcheck {
namespace {

constexpr double idle_bytes_per_second = 250e6;
/// Twice that, since a failure accuses someone.
constexpr double most_background_per_socket = 2 * idle_bytes_per_second;

/// The running time is summed over the row's CPUs, and over the boxes that perf merged.
std::optional<double> most_seconds_of(const RecordedRow& row) {
    const Count& count = *row.count;
    if (count.state != CountState::counted || count.running_ns.value_or(0) == 0) {
        return std::nullopt;
    }
    return static_cast<double>(*count.running_ns) / 1e9 / std::max(count.cpus.value_or(1), 1U);
}

const RecordedRow& first_row(const SocketLines& lines) {
    return lines.rows(lines.sockets().front()).front();
}

} // namespace

bool RecordedWindow::is_loaded(double lines) const {
    return !seconds || lines * cache_line_bytes >= idle_bytes_per_second * *seconds;
}

std::string RecordedWindow::too_little_traffic() const {
    return std::string("that is too little traffic to stand out from the background; record a "
                       "workload that reads several GB/s")
        .append(seconds && !is_exact ? ", and count duration_time to show the rate" : "");
}

bool RecordedWindow::exceeds_background(double lines, std::size_t sockets) const {
    // Rows that name no socket may be the sum of several.
    constexpr std::size_t assumed_sockets = 4;
    const auto factor = static_cast<double>(sockets > 0 ? sockets : assumed_sockets);
    return seconds && lines * cache_line_bytes >= most_background_per_socket * factor * *seconds;
}

RecordedWindow window_of(const Interval& interval, bool has_several_intervals) {
    std::vector<const RecordedRow*> rows;
    for (const SocketLines* uncore : {&interval.controllers, &interval.home_agents}) {
        if (!uncore->empty()) {
            rows.push_back(&first_row(*uncore));
        }
    }
    for (const CoreSum& sum : interval.core) {
        if (!sum.is_partial_scope) {
            rows.push_back(sum.events.front());
        }
    }
    const bool is_lone_interval =
        !rows.empty() && rows.front()->count->time && !has_several_intervals;
    RecordedWindow window{interval.seconds, interval.seconds && !is_lone_interval};
    for (const RecordedRow* row : rows) {
        if (const std::optional<double> most = most_seconds_of(*row); most && !window.is_exact) {
            window.seconds = std::min(window.seconds.value_or(*most), *most);
        }
    }
    return window;
}

bool ran_apart(const RecordedRow& core, const RecordedRow& uncore) {
    constexpr double most_skew = 0.02;
    const std::optional<double> of_a_cpu = most_seconds_of(core);
    if (!of_a_cpu || !core.count->cpus || !most_seconds_of(uncore)) {
        return false;
    }
    const double boxes =
        static_cast<double>(uncore.count->running_ns.value_or(0)) / 1e9 / *of_a_cpu;
    return std::abs(boxes - std::max(std::round(boxes), 1.0)) > most_skew * boxes;
}

} // namespace evcheck
