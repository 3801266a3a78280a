// Every perf command of a line or a shell script, explained, and the text with all repairs made.
#pragma once

#include "validator/commands/explain.hpp"

namespace evcheck::commands {

struct Script {
    std::string file; // empty for a line that was given as an argument
    std::string text;
};

struct ScriptCommand {
    unsigned line = 1;
    Explanation explanation;
    /// The corrected command, where the text cannot be changed to give it.
    std::string separate_fix;
};

/// Whole lines, with those that they are continued on.
struct CorrectedLines {
    unsigned line = 1;
    std::string text;
};

struct ScriptExplanation {
    CpuId cpu;
    std::string file;
    /// A command of a loop comes once for each different set of events.
    std::vector<ScriptCommand> commands;
    std::vector<std::string> unchecked; // of the commands too
    std::string corrected;              // the whole text; empty if nothing was changed
    std::vector<CorrectedLines> changes;

    bool failed() const;
};

/// Runs nothing. Throws FileError for a text that is no shell script, or UsageError without a file.
ScriptExplanation explain_script(Explainer& explainer, const CpuId& cpu, const Script& script);

/// For the words of a command, one string that holds a line, or bare event specs.
/// Throws UsageError.
ScriptExplanation explain_arguments(Explainer& explainer, const CpuId& cpu,
                                    const std::vector<std::string>& arguments);

} // namespace evcheck::commands
