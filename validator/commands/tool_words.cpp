#include "validator/commands/tool_words.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>
#include <span>

namespace evcheck::commands {
namespace {

using Words = std::span<const std::string>;

std::string_view program_name(std::string_view word) {
    word.remove_prefix(word.starts_with('@') ? 1 : 0); // as in a makefile's recipe
    return word.substr(word.rfind('/') + 1);
}

/// As many words from `at` on as can be the tool's own options.
Words words_from(Words line, std::size_t at) {
    constexpr std::size_t most = 64;
    return line.subspan(at, std::min(most, line.size() - at));
}

bool is_among(std::string_view word, std::string_view list) {
    return std::ranges::count(words(list), word) != 0;
}

/// Also Debian's perf_5.10, pmu-tools' wrapper, and a variable such as $PERF.
bool is_perf(std::string_view word) {
    const std::string_view name = program_name(word);
    const bool versioned = name.size() > 5 &&
                           (name.starts_with("perf_") || name.starts_with("perf-")) &&
                           is_digit(name[5]);
    return name == "perf" || name == "ocperf" || name == "ocperf.py" || versioned ||
           (name.starts_with('$') && contains_ignoring_case(name, "perf"));
}

bool is_likwid(std::string_view word) {
    return program_name(word) == "likwid-perfctr" || program_name(word) == "likwid-mpirun";
}

/// Past the options of perf itself, such as --no-pager.
std::size_t skip_global_options(Words line, std::size_t at) {
    while (at < line.size() && line[at].starts_with('-')) {
        at += is_among(line[at], "--debug --buildid-dir --debugfs-dir") ? 2 : 1;
    }
    return at;
}

std::optional<ToolCall> likwid_call(Words line, std::size_t at) {
    const Words rest = words_from(line, at + 1);
    const bool counts = std::ranges::any_of(rest, [](std::string_view word) {
        return word.starts_with("-g") || word.starts_with("--group") || word.starts_with('$');
    });
    if (!counts || std::ranges::count(rest, "-H") != 0) {
        return std::nullopt;
    }
    return ToolCall{at, at + 1,
                    line[at].ends_with("perfctr") ? std::optional(PerfMode::likwid) : std::nullopt};
}

std::optional<ToolCall> perf_call(Words line, std::size_t at) {
    const std::size_t subcommand = skip_global_options(line, at + 1);
    if (subcommand >= line.size()) {
        return std::nullopt;
    }
    const std::string& name = line[subcommand];
    const Words rest = words_from(line, subcommand + 1);
    const bool records = std::ranges::any_of(rest, is_record_word);
    if ((!rest.empty() && is_among(rest.front(), "report -h --help")) ||
        (is_among(name, "mem c2c") && !records)) {
        return std::nullopt;
    }
    for (const PerfMode mode :
         {PerfMode::stat, PerfMode::record, PerfMode::top, PerfMode::mem, PerfMode::c2c}) {
        if (name == to_string(mode)) {
            return ToolCall{at, subcommand + 1, mode};
        }
    }
    // "perf" is also the name of a package, a folder or a user, after which anything may follow.
    const bool has_option =
        std::ranges::any_of(rest, [](const auto& word) { return word.starts_with('-'); });
    const bool is_command = at == 0 || is_among(program_name(line[at - 1]), "sudo exec time $");
    const bool is_call = (is_command && (has_option || name.starts_with('$'))) ||
                         is_among(name, "trace kvm sched lock kmem kwork timechart iostat") ||
                         (name == "script" && records);
    const bool is_idle = is_among(name, "annotate archive bench buildid-cache buildid-list check "
                                        "config data diff evlist help inject kallsyms list probe "
                                        "report script test version");
    if (!is_call || (is_idle && !(name == "script" && records))) {
        return std::nullopt;
    }
    return ToolCall{at, subcommand + 1, std::nullopt};
}

} // namespace

std::vector<ToolCall> find_tool_calls(const std::vector<std::string>& words) {
    constexpr std::size_t most_calls = 16; // each is read to the end of the command
    std::vector<ToolCall> calls;
    for (std::size_t at = 0; at < words.size() && calls.size() < most_calls; ++at) {
        const auto call = is_likwid(words[at]) ? likwid_call(words, at)
                          : is_perf(words[at]) ? perf_call(words, at)
                                               : std::nullopt;
        if (call) {
            calls.push_back(*call);
        }
    }
    return calls;
}

bool is_tool(std::string_view word) {
    return is_perf(word) || is_likwid(word);
}

bool is_record_word(std::string_view word) {
    return word.size() >= 3 && std::string_view("record").starts_with(word);
}

} // namespace evcheck::commands
