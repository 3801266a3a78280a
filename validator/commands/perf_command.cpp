#include "validator/commands/perf_command.hpp"

#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

bool is_spelled_for_perf(const EventGroup& group) {
    return std::ranges::none_of(group.events,
                                [](const EventSpec& spec) { return spec.form == SpecForm::named; });
}

/// The option as one or more shell words. A list is always quoted anew, since a shell would expand
/// bare braces.
std::string event_option(const PerfOption& option) {
    const std::string& list = option.value->value;
    const bool edited = parse_event_groups(list) != option.groups;
    if (option.name == "implied") {
        return edited && option.implied_by.empty() ? "-e " + shell_quote(spelling(option.groups))
                                                   : "";
    }
    if (!edited) {
        return option.lead + (is_unresolved(list) ? option.value->written : shell_quote(list));
    }
    // libpfm4 cannot read the raw codes and terms that replace its names.
    std::vector<EventGroup> kept;
    std::vector<EventGroup> moved;
    for (const EventGroup& group : option.groups) {
        (option.name == "pfm-events" && is_spelled_for_perf(group) ? moved : kept).push_back(group);
    }
    std::vector<std::string> parts;
    if (!kept.empty()) {
        parts.push_back(option.lead + shell_quote(spelling(kept, list)));
    }
    if (!moved.empty()) {
        parts.push_back("-e " + shell_quote(spelling(moved)));
    }
    return join(parts, " ");
}

} // namespace

std::string_view to_string(PerfMode mode) {
    switch (mode) {
    case PerfMode::stat:
        return "stat";
    case PerfMode::record:
        return "record";
    case PerfMode::top:
        return "top";
    case PerfMode::mem:
        return "mem";
    case PerfMode::c2c:
        return "c2c";
    case PerfMode::likwid:
        return "likwid-perfctr";
    case PerfMode::specs:
        break;
    }
    return "specs";
}

std::string command_name(PerfMode mode) {
    return fmt::format("{}{}", mode == PerfMode::likwid ? "" : "perf ", to_string(mode));
}

bool PerfCommand::has(std::string_view option) const {
    return std::ranges::find(options, option, &PerfOption::name) != options.end();
}

std::optional<std::string> PerfCommand::value(std::string_view option) const {
    std::optional<std::string> last;
    for (const PerfOption& given : options) {
        if (given.name == option && given.value) {
            last = given.value->value;
        }
    }
    return last;
}

bool PerfCommand::has_workload() const {
    return std::ranges::any_of(workload, [](const ShellWord& word) { return word.value != "--"; });
}

EventGroup& PerfCommand::group_at(const EventPlace& place) {
    return options.at(place.option).groups.at(place.group);
}

EventSpec& PerfCommand::event_at(const EventPlace& place) {
    return group_at(place).events.at(place.member);
}

void PerfCommand::remove(std::string_view option) {
    std::erase_if(options, [&](const PerfOption& given) { return given.name == option; });
}

void PerfCommand::set_value(std::string_view option, std::string_view text) {
    for (PerfOption& given : options) {
        if (given.name == option) {
            given.value = plain_word(text);
        }
    }
}

std::string to_string(const PerfCommand& command) {
    std::vector<std::string> parts;
    parts.reserve(command.head.size() + command.options.size() + command.workload.size() + 1);
    for (const ShellWord& word : command.head) {
        parts.push_back(word.written);
    }
    bool can_join = false;
    for (const PerfOption& option : command.options) {
        const bool has_events = !option.groups.empty() || option.name == "event" ||
                                option.name == "pfm-events" || option.name == "implied";
        const std::string text = has_events
                                     ? event_option(option)
                                     : option.lead + (option.value ? option.value->written : "");
        if (option.joined && can_join && text.starts_with('-')) {
            parts.back() += text.substr(1);
        } else {
            parts.push_back(text);
        }
        can_join = !option.name.empty() && !option.value && text.size() == 2 && text != "--";
    }
    for (const ShellWord& word : command.workload) {
        parts.push_back(word.written);
    }
    parts.push_back(command.tail);
    std::erase(parts, "");
    const std::string line = join(parts, " ");
    return command.before.empty() ? line : command.before + shell_quote(line) + command.after;
}

std::string raw_code(std::uint64_t config) {
    return fmt::format("r{:0{}x}", config, config > 0xff ? 4 : 2);
}

std::string spelling(const EventSpec& spec, std::string_view list) {
    if (spec.form != SpecForm::raw) {
        return to_string(spec);
    }
    std::string code = raw_code(spec.raw);
    for (const std::string_view word : words(list, ",{}: ")) {
        if (word.starts_with('r') && parse_hex(word.substr(1)) == spec.raw) {
            code = word;
        }
    }
    return spec.modifiers.empty() ? code : fmt::format("{}:{}", code, spec.modifiers);
}

std::string spelling(const std::vector<EventGroup>& groups, std::string_view list) {
    std::vector<std::string> parts;
    parts.reserve(groups.size());
    for (const EventGroup& group : groups) {
        std::vector<std::string> members;
        members.reserve(group.events.size());
        for (const EventSpec& spec : group.events) {
            members.push_back(spelling(spec, list));
        }
        parts.push_back(group.braced
                            ? fmt::format("{{{}}}{}{}", join(members, ","),
                                          group.modifiers.empty() ? "" : ":", group.modifiers)
                            : join(members, ","));
    }
    return join(parts, ",");
}

} // namespace evcheck::commands
