#include "validator/commands/script_fix.hpp"

#include "eventdb/support/error.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/shell/syntax.hpp"

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr unsigned most_attempts = 4;

std::vector<std::string> words_of_fix(const std::string& fix) {
    const ShellLine line = split_shell_line(fix, [](std::string_view) { return false; });
    std::vector<std::string> values;
    std::ranges::transform(line.words, std::back_inserter(values), &ShellWord::value);
    return values;
}

/// All that bears on the events. The name of an output file may change with a loop's variable.
std::vector<std::string> essence_of(const std::vector<std::string>& words) {
    try {
        const PerfCommand command = parse_perf_command(words);
        std::vector<std::string> essence{command_name(command.mode),
                                         std::to_string(command.workload.size())};
        for (const PerfOption& option : command.options) {
            essence.push_back(option.name);
            if (!option.groups.empty()) {
                essence.push_back(spelling(option.groups));
            } else if (option.value && bearing_of(command.mode, option.name) != Bearing::none) {
                essence.push_back(option.value->value);
            }
        }
        return essence;
    } catch (const UsageError&) {
        return words;
    }
}

std::vector<std::string> event_lists_of(const std::vector<std::string>& words) {
    std::vector<std::string> lists;
    for (const PerfOption& option : parse_perf_command(words).options) {
        if (!option.groups.empty()) {
            lists.push_back(option.value->value);
        }
    }
    return lists;
}

/// Nothing if the script no longer has the same calls.
std::optional<std::vector<shell::Call>> calls_after(std::string_view script, const CallEdits& edits,
                                                    std::size_t expected) {
    try {
        auto calls =
            shell::find_calls(shell::edited_text(script, all_edits(edits), 0, script.size())).calls;
        return calls.size() == expected ? std::optional(std::move(calls)) : std::nullopt;
    } catch (const shell::SyntaxError&) {
        return std::nullopt;
    }
}

/// The places of the script at which an edit can change the call.
void add_places(const shell::Call& call, std::set<std::uint32_t>& places) {
    for (const shell::Field& field : call.words) {
        places.insert({field.word.begin, field.word.end});
        for (const shell::Origin& origin : field.text.origins) {
            places.insert({origin.begin, origin.end});
        }
    }
}

} // namespace

std::set<shell::Edit> all_edits(const CallEdits& edits) {
    std::set<shell::Edit> all;
    for (const auto& [call, own] : edits) {
        all.insert(own.begin(), own.end());
    }
    return all;
}

CallEdits verified_edits(std::string_view script, const std::vector<shell::Call>& calls,
                         const std::map<std::size_t, std::string>& fixes) {
    CallEdits edits;
    for (const auto& [call, fix] : fixes) {
        const std::vector<shell::Field>& fields = calls[call].words;
        edits[call] = shell::edits_for(script, fields, words_of_fix(fix),
                                       event_lists_of(shell::values_of(fields)));
    }
    for (unsigned attempt = 0; attempt < most_attempts && !edits.empty(); ++attempt) {
        const auto edited = calls_after(script, edits, calls.size());
        if (!edited) {
            break;
        }
        std::set<std::uint32_t> disputed;
        for (std::size_t call = 0; call < calls.size(); ++call) {
            const std::vector<std::string> before = shell::values_of(calls[call].words);
            const std::vector<std::string> after = shell::values_of((*edited)[call].words);
            const std::vector<std::string> meant =
                edits.contains(call) ? words_of_fix(fixes.at(call)) : before;
            if (after != meant && essence_of(after) != essence_of(meant)) {
                add_places(calls[call], disputed);
                edits.erase(call);
            }
        }
        if (disputed.empty()) {
            return edits;
        }
        std::erase_if(edits, [&](const auto& entry) {
            return std::ranges::any_of(
                entry.second, [&](const shell::Edit& edit) { return disputed.contains(edit.end); });
        });
    }
    return {};
}

} // namespace evcheck::commands
