// Counts that are shown for comparison, and carry no verdict.
#pragma once

#include "experiments/check.hpp"

namespace evcheck {

/// "Intel's and libpfm4's encoding": whose claims a check tests.
std::string whose_encoding(const Check& check);

/// "the memory controllers' count": what a check's ratio is taken to.
std::string_view reference_name(const Check& check);

/// For run --event: a table for each encoding.
std::string response_text(const std::vector<const Check*>& checks);

/// For run --disputed: a table for each event, with a column for each encoding.
std::string disputes_text(const std::vector<const Check*>& checks);

} // namespace evcheck
