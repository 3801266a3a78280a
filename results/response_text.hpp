// Counts that are shown for comparison, and carry no verdict.
#pragma once

#include "experiments/check.hpp"

namespace evcheck {

/// For run --event: a table for each encoding.
std::string response_text(const std::vector<const Check*>& checks);

/// For run --disputed: a table for each event, with a column for each encoding.
std::string disputes_text(const std::vector<const Check*>& checks);

} // namespace evcheck
