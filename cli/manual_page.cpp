#include "cli/manual_page.hpp"

#include "cli/embedded.hpp"
#include "cli/help.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"

#include <fmt/core.h>

namespace evcheck::cli {
namespace {

/// Escaped so that hyphens can be pasted and no line is taken for a request.
std::string roff(std::string_view text) {
    return "\\&" +
           replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string section_of(const CommandEntry& entry) {
    const std::unique_ptr<Command> command = entry.make();
    Options options;
    command->declare(options);
    std::string text = fmt::format(".SS {}\n{}.\n", roff(usage_line(entry.name, options)),
                                   roff(command->summary()));
    for (const Option& option : options.all()) {
        text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name),
                            roff(option.value_name), roff(option.help));
    }
    text += ".PP\n.EX\n";
    for (const std::string_view example : words(command->examples(), "\n")) {
        text += roff(example) + '\n';
    }
    return text + ".EE\n";
}

} // namespace

std::string manual_page() {
    std::string commands;
    for (const CommandEntry& entry : all_commands()) {
        commands += section_of(entry);
    }
    return replace_all(replace_all(cli_data::text("evcheck.1.in"), "@VERSION@", evcheck_version()),
                       "@COMMANDS@\n", commands);
}

} // namespace evcheck::cli
