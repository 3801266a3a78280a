// Sources: builtin-stat.c, util/evlist.c and arch/x86/util/mem-events.c in tools/perf, Linux 6.12.
#include "validator/commands/implied_events.hpp"

#include "eventdb/resolve.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {
namespace {

struct Implication {
    const PerfCommand& command;
    const Database& database;
    CpuId cpu;
    std::vector<PerfOption> lists;

    /// `list` is spelt as the command's own events are. `option` is the long name of what implies
    /// it; with none, the list is a default, which an -e would replace.
    void add(std::string_view option, const std::string& list) {
        lists.push_back({.name = "implied",
                         .value = plain_word(list),
                         .groups = parse_event_list(list),
                         .implied_by = std::string(option)});
    }

    bool has_alias(const std::string& pmu, std::string_view name) const {
        return database.pmu(cpu, pmu).alias(name) != nullptr;
    }
};

bool uses_defaults(const PerfCommand& command) {
    constexpr std::array<std::string_view, 9> replacing{"event",       "pfm-events", "metrics",
                                                        "topdown",     "smi-cost",   "iostat",
                                                        "transaction", "null",       "unresolved"};
    const bool mistyped = command.has_workload() && with_plain_dash(command.workload.front().value);
    return !mistyped &&
           std::ranges::none_of(replacing, [&](auto option) { return command.has(option); });
}

/// perf adds stalled cycles and top-down shares too, but only where the CPU has them.
void imply_defaults(Implication& implied) {
    const PerfMode mode = implied.command.mode;
    if (!uses_defaults(implied.command)) {
        return;
    }
    if (mode == PerfMode::stat) {
        implied.add("", "task-clock,context-switches,cpu-migrations,page-faults,cycles,"
                        "instructions,branches,branch-misses");
    } else if (mode == PerfMode::record || mode == PerfMode::top) {
        implied.add("", "cycles:P");
    }
}

void imply_details(Implication& implied) {
    constexpr std::array<std::string_view, 3> levels{
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
        "iTLB-load-misses",
        "L1-dcache-prefetches,L1-dcache-prefetch-misses"};
    std::size_t level = 0;
    for (const PerfOption& option : implied.command.options) {
        if (option.name == "detailed" && level < levels.size() && !implied.command.has("null")) {
            implied.add("detailed", std::string(levels.at(level++)));
        }
    }
}

/// What -t or -e of perf mem and perf c2c ask for, as in "load,store" or "ldlat-loads".
std::string memory_operations(const PerfCommand& command) {
    std::string chosen;
    for (const PerfOption& option : command.options) {
        chosen += option.name == "mem-event" ? option.value->value : "";
    }
    return chosen.empty() ? command.value("type").value_or("load,store") : chosen;
}

void imply_memory_events(Implication& implied) {
    const PerfCommand& command = implied.command;
    if (command.mode != PerfMode::mem && command.mode != PerfMode::c2c) {
        return;
    }
    const std::string operations = memory_operations(command);
    const std::string_view cause = command.has("mem-event") ? "mem-event" : "type";
    if (implied.cpu.vendor == Vendor::amd) {
        if (!command.has("mem-event") || operations == "mem-ldst") {
            implied.add(cause, "ibs_op//");
        }
        return;
    }
    const std::string latency = command.value("ldlat").value_or("30");
    for (const std::string& pmu : core_pmu_names(implied.cpu)) {
        if (contains(operations, "load")) {
            const std::string loads = fmt::format("{}/mem-loads,ldlat={}/", pmu, latency);
            implied.add(cause, implied.has_alias(pmu, "mem-loads-aux")
                                   ? fmt::format("{{{}/mem-loads-aux/,{}}}:P", pmu, loads)
                                   : loads + "P");
        }
        // perf leaves out the stores where there are none, unless they are all that is asked for.
        if (contains(operations, "store") &&
            (implied.has_alias(pmu, "mem-stores") || !contains(operations, "load"))) {
            implied.add(cause, pmu + "/mem-stores/P");
        }
    }
}

} // namespace

PerfCommand with_implied_events(PerfCommand command, const Database& database, const CpuId& cpu) {
    command.remove("implied");
    Implication implied{command, database, cpu};
    // An option that neither these nor metric_rules.cpp account for is reported as not checked.
    for (auto* imply : {imply_defaults, imply_details, imply_memory_events}) {
        imply(implied);
    }
    std::ranges::move(implied.lists, std::back_inserter(command.options));
    return command;
}

} // namespace evcheck::commands
