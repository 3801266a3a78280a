#pragma once

#include "cli/command.hpp"

namespace evcheck::cli {

std::string program_help();
std::string command_help(std::string_view name, const Command& command, const Options& options);

/// "evcheck diff [OPTIONS] OLD NEW".
std::string usage_line(std::string_view name, const Options& options);

} // namespace evcheck::cli
