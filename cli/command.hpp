// What each file under commands/ implements.
#pragma once

#include "cli/options.hpp"

#include <memory>

namespace evcheck::cli {

enum class ExitCode {
    done = 0,
    failed = 1,    // an error finding, a failed check, or an unknown event
    bad_input = 2, // any exception ends in this
    undecided = 3, // nothing failed, but no hardware event could be decided
};

class Command {
public:
    virtual ~Command() = default;

    /// One line for the list of commands, of at most 66 characters.
    virtual std::string_view summary() const = 0;
    /// Whole command lines, one per line, for --help and the man page.
    virtual std::string_view examples() const = 0;
    virtual void declare(Options& options) = 0;
    virtual ExitCode run() = 0;
};

struct CommandEntry {
    std::string_view name;
    std::unique_ptr<Command> (*make)();
};

std::vector<CommandEntry> all_commands();

} // namespace evcheck::cli
