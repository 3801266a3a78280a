// parse_perf_command: finds perf on the line, and reads its options by perf's own rules.
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/tool_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck::commands {
namespace {

class OptionReader {
public:
    OptionReader(PerfCommand& command, std::span<const ShellWord> words)
        : command_(command), words_(words), known_(known_options(command.mode)) {}

    /// Stops where the workload begins, and returns the rest.
    std::span<const ShellWord> read() {
        while (!words_.empty()) {
            const std::string& next = words_.front().value;
            if (next == "--" && passes_options_on()) {
                add({.name = "--"}, take().written, std::nullopt);
                known_ = known_options(PerfMode::record);
            } else if (next == "--" || next == "-" || is_past_options() ||
                       (!next.starts_with('-') && !may_hold_options(next))) {
                break;
            } else if (next.starts_with("--")) {
                read_long(take());
            } else if (next.starts_with('-')) {
                read_letters(take());
            } else {
                add({.name = "unresolved"}, "", take());
            }
        }
        return words_;
    }

private:
    const ShellWord& take() {
        const ShellWord& word = words_.front();
        words_ = words_.subspan(1);
        return word;
    }

    /// What follows "--" in perf mem and perf c2c is for perf record.
    bool passes_options_on() const {
        return (command_.mode == PerfMode::mem || command_.mode == PerfMode::c2c) &&
               !command_.has("--") && words_.size() > 1 && words_[1].value.starts_with('-');
    }

    static bool may_hold_options(std::string_view word) {
        return (word.starts_with('$') || word.starts_with('`')) && !contains(word, "/");
    }

    /// A variable may be the workload too. It is taken for that unless events or "--" follow.
    bool is_past_options() const {
        return !command_.options.empty() && command_.options.back().name == "unresolved" &&
               !events_follow();
    }

    bool events_follow() const {
        return std::ranges::any_of(words_, [](const ShellWord& word) {
            return word.value == "-e" || word.value == "--" || word.value.starts_with("--event");
        });
    }

    /// perf takes any unambiguous beginning of a name.
    const KnownOption* find_long(std::string_view name) const {
        if (const auto exact = std::ranges::find(known_, name, &KnownOption::name);
            exact != known_.end()) {
            return &*exact;
        }
        const auto begins = [&](const KnownOption& known) { return known.name.starts_with(name); };
        return std::ranges::count_if(known_, begins) == 1 ? &*std::ranges::find_if(known_, begins)
                                                          : nullptr;
    }

    void read_long(const ShellWord& word) {
        const std::size_t equals = word.value.find('=');
        const std::string name = word.value.substr(0, equals).substr(2);
        const KnownOption* known = find_long(name);
        if (known == nullptr) {
            const bool negates =
                (name.starts_with("no-") && find_long(name.substr(3)) != nullptr) ||
                find_long("no-" + name) != nullptr;
            command_.options.push_back({.name = negates ? name : "", .lead = word.written});
        } else if (equals != std::string::npos) {
            add_attached(*known, fmt::format("--{}=", name), word, equals + 1);
        } else {
            add_detached(*known, word.value);
        }
    }

    void read_letters(const ShellWord& word) {
        for (std::size_t at = 1; at < word.value.size(); ++at) {
            const std::string lead{'-', word.value[at]};
            const auto known = std::ranges::find(known_, word.value[at], &KnownOption::letter);
            if (known == known_.end()) {
                command_.options.push_back(
                    {.lead = shell_quote("-" + word.value.substr(at)), .joined = at > 1});
                return;
            }
            if (known->takes != Takes::nothing && at + 1 < word.value.size()) {
                add_attached(*known, lead, word, at + 1);
                command_.options.back().joined = at > 1;
                return;
            }
            add_detached(*known, lead);
            command_.options.back().joined = at > 1;
        }
    }

    void add_attached(const KnownOption& known, std::string lead, const ShellWord& word,
                      std::size_t start) {
        ShellWord value = plain_word(word.value.substr(start));
        if (word.written.starts_with(word.value.substr(0, start))) {
            value.written = word.written.substr(start);
        }
        add(known, std::move(lead), std::move(value));
    }

    void add_detached(const KnownOption& known, const std::string& lead) {
        if (known.takes != Takes::value) {
            add(known, lead, std::nullopt);
        } else if (words_.empty()) {
            throw UsageError(fmt::format("perf's option {} needs a value", lead));
        } else {
            add(known, lead + " ", take());
        }
    }

    void add(const KnownOption& known, std::string lead, std::optional<ShellWord> value) {
        PerfOption option{std::string(known.name), std::move(lead), std::move(value), {}};
        // likwid-perfctr's -g takes the name of a group, or events with their counters.
        if (known.name == "event" || known.name == "pfm-events" ||
            (known.name == "group" && option.value && contains(option.value->value, ":"))) {
            option.groups = parse_event_groups(option.value->value);
        }
        command_.options.push_back(std::move(option));
    }

    PerfCommand& command_;
    std::span<const ShellWord> words_;
    std::vector<KnownOption> known_;
};

PerfCommand read_command(const ShellLine& line, const ToolCall& call) {
    const std::span<const ShellWord> words(line.words);
    PerfCommand command{.mode = *call.mode, .tail = line.tail};
    command.head.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(call.options));
    std::span<const ShellWord> rest = OptionReader(command, words.subspan(call.options)).read();
    if (command.mode != PerfMode::record && !rest.empty() && is_record_word(rest.front().value)) {
        command.options.push_back({.name = "record", .lead = rest.front().written});
        rest = OptionReader(command, rest.subspan(1)).read();
    }
    command.workload.assign(rest.begin(), rest.end());
    return command;
}

std::optional<PerfCommand> find_command(const ShellLine& line) {
    std::vector<std::string> values;
    std::ranges::transform(line.words, std::back_inserter(values), &ShellWord::value);
    for (const ToolCall& call : find_tool_calls(values)) {
        if (call.mode) {
            return read_command(line, call);
        }
    }
    return std::nullopt;
}

/// In "sh -c '...'" or "ssh HOST '...'".
std::optional<PerfCommand> find_quoted_command(const ShellLine& line) {
    std::string before;
    std::optional<PerfCommand> command;
    for (const ShellWord& word : line.words) {
        if (command) {
            command->after.append(" ").append(word.written);
        } else if (contains(word.value, "perf ")) {
            command = find_command(split_shell_line(word.value, is_tool));
            if (command) {
                command->before = before;
            }
        }
        before.append(word.written).append(" ");
    }
    return command;
}

PerfCommand read_specs(const std::vector<ShellWord>& words) {
    PerfCommand command;
    std::string list;
    for (const ShellWord& word : words) {
        if (word.value == "-e" || word.value == "--event") {
            continue;
        }
        if (word.value.starts_with('-')) {
            throw UsageError(fmt::format(
                "'{}' is not an event spec; give the whole command, as in 'evcheck explain -- perf "
                "stat ...'",
                printable(word.value)));
        }
        list += word.value;
        if (!list.ends_with(',')) {
            command.options.push_back({"event", "", plain_word(list), parse_event_groups(list)});
            list.clear();
        }
    }
    if (!list.empty() || command.options.empty()) {
        throw UsageError("nothing to explain; give a perf command or event specs");
    }
    return command;
}

} // namespace

PerfCommand parse_perf_command(const std::vector<std::string>& arguments) {
    ShellLine line;
    if (arguments.size() == 1 && arguments.front().find_first_of(" \t\n'") != std::string::npos) {
        line = split_shell_line(arguments.front(), is_tool);
    } else {
        line.words.reserve(arguments.size());
        for (const std::string& argument : arguments) {
            line.words.push_back(plain_word(argument));
        }
    }
    if (auto command = find_command(line)) {
        return std::move(*command);
    }
    if (auto command = find_quoted_command(line)) {
        return std::move(*command);
    }
    if (std::ranges::any_of(line.words, is_tool, &ShellWord::value)) {
        throw UsageError("explain reads 'perf stat', 'record', 'top', 'mem record' and 'c2c "
                         "record', and 'likwid-perfctr -g'; for another command, give it the event "
                         "specs alone");
    }
    return read_specs(line.words);
}

} // namespace evcheck::commands
