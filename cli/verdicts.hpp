// The end of `run` and `judge`.
#pragma once

#include "cli/command.hpp"
#include "experiments/result.hpp"

namespace evcheck::cli {

struct VerdictFormat {
    bool json = false;
    bool verbose = false;
};

ExitCode exit_code_of(const std::vector<Result>& results);

/// Prints judged results, and returns the exit status that they call for.
ExitCode print_verdicts(const std::vector<Result>& results, std::string_view command,
                        VerdictFormat format);

} // namespace evcheck::cli
