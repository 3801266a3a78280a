// Mail archives and web forms run rows together, and may wrap the result anywhere.
#pragma once

#include "experiments/import/perf_line.hpp"

namespace evcheck {

/// Gives each row, heading and footer a line of its own again. Throws FileError where it is not
/// certain at which number a row starts.
std::vector<PerfLine> part_joined_rows(std::vector<PerfLine> lines, const std::string& file);

} // namespace evcheck
