#include "cli/help.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

namespace evcheck::cli {

std::string program_help() {
    std::string text = "Check that hardware performance events count what their names say.\n\n"
                       "Usage: evcheck EVENT... [OPTIONS]\n"
                       "       evcheck COMMAND [ARGUMENTS] [OPTIONS]\n\nCommands:\n";
    for (const CommandEntry& entry : all_commands()) {
        text += wrap(entry.make()->summary(), fmt::format("  {:<10}", entry.name));
    }
    return text + "\nExamples:\n"
                  "  evcheck L2_RQSTS:MISS --cpu broadwell-ex\n"
                  "  evcheck lint --cpu westmere-ex\n"
                  "  evcheck explain --cpu BDX -- perf stat -e r243f ls\n\n"
                  "Exit status: 0 done; 1 an error finding, failed check or unknown event;\n"
                  "2 bad usage or input; 3 undecided, as when no hardware event passed or failed.\n"
                  "'evcheck COMMAND --help' lists a command's options, and 'evcheck --version'\n"
                  "the library and table versions.\n";
}

std::string usage_line(std::string_view name, const Options& options) {
    std::string text = fmt::format("evcheck {} [OPTIONS]", name);
    for (const Option& option : options.all()) {
        if (option.name.starts_with('-')) {
            continue;
        }
        if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
            text += fmt::format(" {}...", option.name);
        } else if (std::holds_alternative<std::string*>(option.target)) {
            text += fmt::format(" {}", option.name);
        } else {
            text += fmt::format(" [{}]", option.name);
        }
    }
    return text;
}

std::string command_help(std::string_view name, const Command& command, const Options& options) {
    constexpr std::size_t label_width = 22;
    std::string text =
        fmt::format("{}.\n\nUsage: {}\n\n", command.summary(), usage_line(name, options));
    for (const Option& option : options.all()) {
        std::string label(trim(option.name + ' ' + option.value_name));
        if (label.size() >= label_width) {
            text += fmt::format("  {}\n", label);
            label.clear();
        }
        text += wrap(option.help, fmt::format("  {:<{}}", label, label_width));
    }
    text += "\nExamples:\n";
    for (const std::string_view example : words(command.examples(), "\n")) {
        text += fmt::format("  {}\n", example);
    }
    return text;
}

} // namespace evcheck::cli
