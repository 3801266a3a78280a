// The perf commands that a shell script would run, found without running anything.
#pragma once

#include "validator/commands/shell/text.hpp"

namespace evcheck::commands::shell {

struct Call {
    std::uint32_t offset = 0; // of the command in the script
    std::vector<Field> words; // with what stands before the tool, such as sudo or taskset
};

/// A place that may run perf, and could not be followed.
struct Gap {
    std::uint32_t offset = 0;
    std::string what;
};

struct ScriptCalls {
    /// A command comes once for each pass of a loop, and each value that a variable may have.
    std::vector<Call> calls;
    std::vector<Gap> gaps;
};

/// Throws SyntaxError.
ScriptCalls find_calls(std::string_view script);

/// Whether a tool's name and a subcommand stand anywhere in the text.
bool mentions_call(std::string_view text);
std::vector<std::string> values_of(const std::vector<Field>& fields);

} // namespace evcheck::commands::shell
