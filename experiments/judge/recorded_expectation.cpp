// The memory controllers' reads against what the user says that the workload read.
#include "experiments/judge/recorded_scene.hpp"
#include "experiments/judge/recorded_traffic.hpp"
#include "experiments/judge/recording.hpp"
#include "microbench/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

RecordedWindow whole_window(const std::vector<Interval>& intervals,
                            const RecordedCoverage& coverage) {
    RecordedWindow whole{0.0, true};
    for (const Interval& interval : intervals) {
        const RecordedWindow part = window_of(interval, coverage.has_several_intervals());
        if (!part.seconds) {
            return {};
        }
        whole = {*whole.seconds + *part.seconds, whole.is_exact && part.is_exact};
    }
    return whole;
}

/// What a shortfall needs: that no rows can have been cut off the end, or left out by -C.
std::string unshown_reads(const SocketLines& controllers, const ExpectedReads& expected,
                          const RecordedCoverage& coverage) {
    if (coverage.is_whole_machine()) {
        return "";
    }
    if (coverage.has_intervals()) {
        return "the last intervals may have been cut off the file; record without -I, or add "
               "--whole-machine";
    }
    const Aggregation aggregation = coverage.aggregation();
    if (expected.socket && aggregation != Aggregation::die) {
        return "";
    }
    if (aggregation == Aggregation::machine) {
        return coverage.shows_all_cpus(0) ? "" : std::string(cpus_not_shown);
    }
    const bool ends_in_idle_socket = controllers.lines(controllers.sockets().back()) <
                                     busy_share * controllers.lines(std::nullopt);
    return aggregation == Aggregation::socket &&
                   (coverage.sockets() % 4 == 0 || (coverage.sockets() == 2 && ends_in_idle_socket))
               ? ""
               : "the last sockets' rows may have been cut off the file; name a socket, as in "
                 "--expect-reads S0=SIZE, or add --whole-machine";
}

} // namespace

Check compare_with_expected(const std::vector<Interval>& intervals, const ExpectedReads& expected,
                            const Recipe* recipe, const RecordedCoverage& coverage) {
    Check check{Experiment::expected_traffic};
    check.quantity = "DRAM reads";
    check.node = expected.socket;
    check.against = Party::workload;
    check.tolerance = recipe != nullptr ? recipe->tolerance : default_tolerance;
    const auto has_controllers = [](const Interval& item) { return !item.controllers.empty(); };
    const auto first = std::ranges::find_if(intervals, has_controllers);
    if (first == intervals.end()) {
        check.reason = "the file has no count of the memory controllers' reads, such as "
                       "uncore_imc/cas_count_read/";
        return check;
    }
    const Range lines{expected.bytes.low / cache_line_bytes,
                      expected.bytes.high / cache_line_bytes};
    TrafficComparison comparison;
    comparison.doubt = first_objection({coverage.doubt_about_run(),
                                        expected.socket ? "" : coverage.doubt_about_sockets(),
                                        coverage.doubt_about_intervals()});
    comparison.may_be_low = unshown_reads(first->controllers, expected, coverage);
    double measured = 0;
    for (const Interval& interval : intervals) {
        const SocketLines& controllers = interval.controllers;
        measured += controllers.lines(expected.socket);
        if (comparison.doubt.empty()) {
            comparison.doubt =
                controllers.empty()
                    ? "some intervals lack the memory controllers' rows; keep every row"
                    : first_objection({controllers.doubt(expected.socket),
                                       coverage.doubt_about(controllers, expected.socket)});
        }
        if (comparison.may_be_low.empty() && !coverage.is_whole_machine()) {
            comparison.may_be_low = missing_boxes(controllers, expected.socket, lines.low, recipe);
        }
    }
    const RecordedWindow window = whole_window(intervals, coverage);
    const double most = std::max(measured, lines.low);
    if (comparison.doubt.empty() && (most < least_lines || !window.is_loaded(most))) {
        comparison.doubt = window.too_little_traffic();
    }
    if (!window.exceeds_background(measured - lines.high,
                                   expected.socket ? 1 : coverage.sockets())) {
        comparison.may_be_high = "the excess may be background traffic, as its rate is low or "
                                 "unknown; count duration_time too, under a workload that reads "
                                 "several GB/s";
    }
    comparison.samples = {{measured, std::clamp(measured, lines.low, lines.high)}};
    check.expected = lines;
    decide(check, comparison);

    const auto mebibytes = [](double count) {
        return grouped(count * cache_line_bytes / (1 << 20));
    };
    check.reason +=
        fmt::format("; in MiB, {} against {}", mebibytes(measured), mebibytes(*check.reference));
    return check;
}

} // namespace evcheck
