#pragma once

#include <string>
#include <vector>

namespace evcheck {

struct ProcessOptions {
    std::vector<std::string> environment; // "NAME=value" sets a variable and "NAME" removes it
    std::string input;
    bool pass_errors_through = false; // leave standard error connected, for progress
};

struct ProcessResult {
    int status = 0; // the exit status, or 128 plus the signal
    std::string out;
    std::string err;
};

/// Runs a program from PATH, without a shell, and waits for it. Throws FileError if it cannot
/// start.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const ProcessOptions& options = {});

} // namespace evcheck
