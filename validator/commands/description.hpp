// What a command would really count, in words.
#pragma once

#include "validator/commands/explain.hpp"

namespace evcheck::commands {

/// Everything of an explanation but its findings.
Explanation describe_command(const Review& review);

} // namespace evcheck::commands
