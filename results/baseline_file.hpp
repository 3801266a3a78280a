// The findings that a project has accepted, as a file.
#pragma once

#include "validator/finding.hpp"

namespace evcheck {

/// Replaces the file in one step. Throws FileError.
void write_baseline(const std::string& path, const std::vector<Finding>& findings);

/// Reads a baseline, or the output of 'lint --json'. Throws FileError.
std::vector<Finding> read_baseline(const std::string& path);

} // namespace evcheck
