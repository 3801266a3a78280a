// The behaviour of libpfm4's example program check_events, for scripts that were written for it.
#pragma once

#include "cli/command.hpp"

namespace evcheck::cli {

/// Prints five lines for each event and stops at the first that does not encode. With `table`,
/// as under LIBPFM_FORCE_PMU; without, the user's own variables decide.
ExitCode imitate_check_events(std::vector<std::string> events, const std::string& table);

} // namespace evcheck::cli
