// Core counts against uncore counts in perf's output, where nobody says where the work ran.
#pragma once

#include "experiments/judge/interval.hpp"

namespace evcheck {

/// Intervals that show the same thing are the samples of one check. This knows nothing of the
/// heading, so it decides less than judge_recording().
std::vector<Check> compare_core_with_uncore(const std::vector<Interval>& intervals,
                                            const Recipe& recipe);

/// Why the uncore may be short of `wanted` lines without being wrong, or empty.
std::string missing_boxes(const SocketLines& uncore, SocketLines::Socket socket, double wanted,
                          const Recipe* recipe);

} // namespace evcheck
