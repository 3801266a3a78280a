// The options of the tools whose commands explain reads, from data/commands/perf_options.txt.
#pragma once

#include "validator/commands/perf_command.hpp"

namespace evcheck::commands {

enum class Takes { nothing, value, attached_value };

struct KnownOption {
    char letter = 0;
    std::string_view name;
    Takes takes = Takes::nothing;
};

/// Where two have one letter, the first has it.
const std::vector<KnownOption>& known_options(PerfMode mode);

/// What an option has to do with whether the events open, and with what they count.
enum class Bearing { none, examined, unexamined };
Bearing bearing_of(PerfMode mode, std::string_view option);

/// The option as written, without its value: "-C", "--cpu".
std::string option_label(const PerfOption& option);

/// Whether the text has a part that only a running shell could fill in, xargs' "{}", or a
/// manual's "<pid>".
bool is_unresolved(std::string_view text);

/// parse_event_list(), but a list that an unresolved part makes unreadable is one event.
std::vector<EventGroup> parse_event_groups(std::string_view list);

/// The word with "-" or "--" for the dash that a word processor left at its start, if it has one.
std::optional<std::string> with_plain_dash(std::string_view word);

} // namespace evcheck::commands
