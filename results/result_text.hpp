// A result for a terminal.
#pragma once

#include "experiments/result.hpp"
#include "results/style.hpp"

namespace evcheck {

/// With `verbose`, passing checks come with their figures too, and perf's totals are always shown.
std::string result_text(const Result& result, const Style& style, bool verbose);

/// "3 passed, 1 failed, 2 skipped.", and what it means if no hardware event was decided.
std::string summary_text(const std::vector<Result>& results);

} // namespace evcheck
