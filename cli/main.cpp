#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/help.hpp"
#include "cli/manual_page.hpp"
#include "cli/signals.hpp"
#include "eventdb/support/error.hpp"

#include <algorithm>

namespace evcheck::cli {
namespace {

bool asks_for_help(const std::vector<std::string>& arguments) {
    return std::any_of(arguments.begin(), std::ranges::find(arguments, "--"),
                       [](const std::string& word) { return word == "--help" || word == "-h"; });
}

ExitCode dispatch(std::vector<std::string> arguments) {
    if (arguments.empty()) {
        print_aside(program_help());
        return ExitCode::bad_input;
    }
    if (arguments.front() == "help") {
        arguments.erase(arguments.begin());
        arguments.emplace_back("--help");
    }
    if (arguments.front() == "--man-page") {
        print(manual_page());
        return ExitCode::done;
    }
    if (arguments.front() == "--version") {
        arguments.front() = "version";
    }
    const std::vector<CommandEntry> commands = all_commands();
    auto entry = std::ranges::find(commands, arguments.front(), &CommandEntry::name);
    if (entry != commands.end()) {
        arguments.erase(arguments.begin());
    } else if (asks_for_help(arguments)) {
        print(program_help());
        return ExitCode::done;
    } else {
        entry = std::ranges::find(commands, "encode", &CommandEntry::name);
    }
    if (entry == commands.end()) {
        throw UsageError("unknown command; see 'evcheck --help'");
    }

    // Never freed: the process ends next, and freeing tables or results takes a tenth of a run.
    static Command* const command = entry->make().release();
    Options options;
    command->declare(options);
    if (asks_for_help(arguments)) {
        print(command_help(entry->name, *command, options));
        return ExitCode::done;
    }
    parse_arguments(entry->name, options, std::move(arguments));
    return command->run();
}

} // namespace
} // namespace evcheck::cli

int main(int argc, char** argv) {
    using namespace evcheck::cli;
    survive_failed_writes();
    try {
        return static_cast<int>(dispatch({argv + 1, argv + argc}));
    } catch (const std::bad_alloc&) {
        print_aside("evcheck: out of memory\n");
    } catch (const std::exception& error) {
        print_message(error.what());
    }
    return static_cast<int>(ExitCode::bad_input);
}
