#include "validator/commands/placement.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "validator/code.hpp"
#include "validator/commands/command_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck::commands {
namespace {

std::optional<Placement> listed_placement(std::string_view lead, std::string_view list) {
    auto cpus = parse_number_list(list);
    if (!cpus || cpus->empty()) {
        return std::nullopt;
    }
    std::ranges::sort(*cpus);
    return Placement{std::move(*cpus), fmt::format("{} {}", lead, list)};
}

/// `words` follow the program's name.
std::optional<Placement> affinity_from(std::string_view program, std::span<const ShellWord> words) {
    const bool taskset = program == "taskset";
    if (const auto mask = parse_hex(words.front().value); taskset && mask && *mask != 0) {
        return Placement{bits_of(*mask), "taskset " + words.front().value};
    }
    const std::string_view letter = taskset ? "-c" : "-C";
    const std::string_view name = taskset ? "--cpu-list" : "--physcpubind";
    const std::string lead = fmt::format("{} {}", program, letter);
    // numactl's other options and their values come in any order.
    for (std::size_t at = 0; at < words.size() && at < (taskset ? 1U : 5U); ++at) {
        const std::string_view word = words[at].value;
        if ((word == letter || word == name) && at + 1 < words.size()) {
            return listed_placement(lead, words[at + 1].value);
        }
        if (word.starts_with(letter) || word.starts_with(name)) {
            return listed_placement(
                lead, word.substr(std::min(word.size(), word[1] == '-' ? name.size() + 1 : 2)));
        }
    }
    return std::nullopt;
}

/// The innermost wrapper decides.
std::optional<Placement> find_affinity(const PerfCommand& command) {
    std::optional<Placement> placement;
    for (const std::span<const ShellWord> words : {command.head, command.workload}) {
        for (std::size_t at = 0; at + 1 < words.size(); ++at) {
            const std::string_view path = words[at].value;
            const std::string_view program = path.substr(path.rfind('/') + 1);
            if (program == "taskset" || program == "numactl") {
                auto found = affinity_from(program, words.subspan(at + 1));
                placement = found || program == "taskset" ? std::move(found) : placement;
            }
        }
    }
    return placement;
}

} // namespace

std::optional<std::vector<unsigned>> chosen_cpus(const PerfCommand& command) {
    const auto list = command.value("cpu");
    if (!list || is_unresolved(*list)) {
        return std::nullopt;
    }
    auto placement = listed_placement("-C", *list);
    if (!placement) {
        throw UsageError(fmt::format("perf's -C takes a list of CPUs such as 0,4-7, not '{}'",
                                     printable(*list)));
    }
    return std::move(placement->cpus);
}

std::optional<Placement> find_placement(const PerfCommand& command) {
    if (auto cpus = chosen_cpus(command)) {
        std::string written = "-C " + format_number_list(*cpus);
        return Placement{std::move(*cpus), std::move(written), true};
    }
    const bool follows_workload =
        command.has_workload() &&
        std::ranges::none_of(words("all-cpus cpu pid tid uid unresolved"),
                             [&](std::string_view option) { return command.has(option); });
    return follows_workload ? find_affinity(command) : std::nullopt;
}

void keep_reached_core_types(std::vector<UsedEvent>& events, const PerfCommand& command,
                             const std::vector<Pmu>& machine) {
    const std::optional<Placement> placement = find_placement(command);
    const std::optional<std::string> type = command.value("cputype");
    const auto is_ruled_out = [&](const Selection& selection) {
        const auto pmu = std::ranges::find(machine, selection.pmu, &Pmu::name);
        return (type && !selection.pmu.ends_with(*type)) ||
               (placement && pmu != machine.end() && !pmu->cpus.empty() &&
                std::ranges::find_first_of(pmu->cpus, placement->cpus) == pmu->cpus.end());
    };
    for (UsedEvent& event : events) {
        if (event.is_core() && !std::ranges::all_of(event.selections, is_ruled_out)) {
            std::erase_if(event.selections, is_ruled_out);
        }
    }
}

} // namespace evcheck::commands
