// A pasted command line, split as a POSIX shell splits it. Nothing is expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evcheck::commands {

struct ShellWord {
    std::string value;
    std::string written; // with its quotes, so that "$PID" can be given back as it came
};

struct ShellLine {
    std::vector<ShellWord> words;
    std::string tail; // from the first pipe, redirection or separator after `last_command`
};

/// Operators before the word that `is_last_command` accepts, as in "cd x && perf", stay words.
/// Throws UsageError for an unclosed quote.
ShellLine split_shell_line(std::string_view text, bool (*is_last_command)(std::string_view));

/// A word that a shell has already unquoted.
ShellWord plain_word(std::string_view value);

} // namespace evcheck::commands
