// parse_perf_command: finds perf on the line, and reads its options by perf's own rules.
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/perf_command.hpp"
#include "validator/embedded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck::commands {
namespace {

enum class Takes { nothing, value, attached_value };

struct KnownOption {
    char letter = 0;
    std::string_view name;
    Takes takes = Takes::nothing;
};

std::vector<KnownOption> known_options(PerfMode mode) {
    std::vector<KnownOption> known;
    for (const DataRow& row : parse_data_rows(validator_data::text("commands/perf_options.txt"))) {
        if (row.text("subcommand") != to_string(mode)) {
            continue;
        }
        const Takes takes = row.text("kind") == "flag"    ? Takes::nothing
                            : row.text("kind") == "value" ? Takes::value
                                                          : Takes::attached_value;
        for (const std::string_view word : row.list("options")) {
            const bool has_letter = word.size() > 2 && word[1] == '=';
            known.push_back({has_letter ? word[0] : '\0', word.substr(has_letter ? 2 : 0), takes});
        }
    }
    return known;
}

/// Also Debian's perf_5.10, and pmu-tools' wrapper, which takes the same arguments.
bool is_perf(std::string_view word) {
    const std::string_view name = word.substr(word.rfind('/') + 1);
    const bool versioned = name.size() > 5 &&
                           (name.starts_with("perf_") || name.starts_with("perf-")) &&
                           is_digit(name[5]);
    return name == "perf" || versioned || name == "ocperf" || name == "ocperf.py";
}

std::optional<PerfMode> parse_mode(std::string_view word) {
    for (const PerfMode mode : {PerfMode::stat, PerfMode::record, PerfMode::top}) {
        if (word == to_string(mode)) {
            return mode;
        }
    }
    return std::nullopt;
}

/// Past the options of perf itself, such as --no-pager.
std::size_t skip_global_options(const std::vector<ShellWord>& words, std::size_t at) {
    while (at < words.size() && words[at].value.starts_with('-')) {
        const std::string& option = words[at].value;
        const bool takes_value =
            option == "--debug" || option == "--buildid-dir" || option == "--debugfs-dir";
        at += takes_value ? 2 : 1;
    }
    return at;
}

class OptionReader {
public:
    OptionReader(PerfCommand& command, std::span<const ShellWord> words)
        : command_(command), words_(words), known_(known_options(command.mode)) {}

    /// Stops where the workload begins, and returns the rest.
    std::span<const ShellWord> read() {
        while (!words_.empty() && words_.front().value.starts_with('-') &&
               words_.front().value != "--" && words_.front().value != "-") {
            const ShellWord& word = take();
            if (word.value.starts_with("--")) {
                read_long(word);
            } else {
                read_letters(word);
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
                command_.options.push_back({.lead = shell_quote("-" + word.value.substr(at))});
                return;
            }
            if (known->takes != Takes::nothing && at + 1 < word.value.size()) {
                add_attached(*known, lead, word, at + 1);
                return;
            }
            add_detached(*known, lead);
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
        if (known.name == "event" || known.name == "pfm-events") {
            option.groups = parse_event_list(option.value->value);
        }
        command_.options.push_back(std::move(option));
    }

    PerfCommand& command_;
    std::span<const ShellWord> words_;
    std::vector<KnownOption> known_;
};

PerfCommand read_command(const ShellLine& line, std::size_t subcommand, PerfMode mode) {
    const std::span<const ShellWord> words(line.words);
    PerfCommand command{.mode = mode, .tail = line.tail};
    command.head.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(subcommand) + 1);
    std::span<const ShellWord> rest = OptionReader(command, words.subspan(subcommand + 1)).read();
    if (mode == PerfMode::stat && !rest.empty() && rest.front().value == "record") {
        command.head.push_back(rest.front());
        rest = OptionReader(command, rest.subspan(1)).read();
    }
    command.workload.assign(rest.begin(), rest.end());
    return command;
}

std::optional<PerfCommand> find_command(const ShellLine& line) {
    for (std::size_t at = 0; at < line.words.size(); ++at) {
        const std::size_t subcommand = skip_global_options(line.words, at + 1);
        if (is_perf(line.words[at].value) && subcommand < line.words.size()) {
            if (const auto mode = parse_mode(line.words[subcommand].value)) {
                return read_command(line, subcommand, *mode);
            }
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
            command = find_command(split_shell_line(word.value, is_perf));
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
                "'{}' is no event spec; give the whole command, as in 'evcheck explain -- perf "
                "stat ...'",
                printable(word.value)));
        }
        list += word.value;
        if (!list.ends_with(',')) {
            command.options.push_back({"event", "", plain_word(list), parse_event_list(list)});
            list.clear();
        }
    }
    if (!list.empty() || command.options.empty()) {
        throw UsageError("an event is missing; give a perf command or event specs");
    }
    return command;
}

} // namespace

PerfCommand parse_perf_command(const std::vector<std::string>& arguments) {
    ShellLine line;
    if (arguments.size() == 1 && arguments.front().find_first_of(" \t\n'") != std::string::npos) {
        line = split_shell_line(arguments.front(), is_perf);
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
    if (std::ranges::any_of(line.words, is_perf, &ShellWord::value)) {
        throw UsageError("explain reads 'perf stat', 'perf record' and 'perf top'; for another "
                         "subcommand, give it the event specs alone");
    }
    return read_specs(line.words);
}

} // namespace evcheck::commands
