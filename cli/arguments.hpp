#pragma once

#include "cli/options.hpp"

namespace evcheck::cli {

/// Stores the arguments in the options' targets. Throws UsageError.
void parse_arguments(std::string_view command, const Options& options,
                     std::vector<std::string> arguments);

} // namespace evcheck::cli
