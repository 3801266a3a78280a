// Finds perf and likwid-perfctr among the words of a command.
#pragma once

#include "validator/commands/perf_command.hpp"

namespace evcheck::commands {

/// A call that opens events, or may.
struct ToolCall {
    std::size_t program = 0;      // the place of the tool's name
    std::size_t options = 0;      // of the first word after the subcommand
    std::optional<PerfMode> mode; // nothing for a subcommand that explain does not read
};

/// Leaves out calls that open no events, such as perf report.
std::vector<ToolCall> find_tool_calls(const std::vector<std::string>& words);

bool is_tool(std::string_view word);
/// The "record" of "perf mem record", which may be cut short.
bool is_record_word(std::string_view word);

} // namespace evcheck::commands
