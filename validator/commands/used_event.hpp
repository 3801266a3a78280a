// What each event of a command selects.
#pragma once

#include "eventdb/resolve.hpp"
#include "validator/commands/kernel_facts.hpp"
#include "validator/commands/perf_command.hpp"

namespace evcheck::commands {

enum class EventKind {
    hardware,     // has selections
    unmapped,     // a core event that the kernel names, and evcheck has no code for
    software,     // also tracepoints, breakpoints and traces: any target, any group
    package,      // of a PMU such as power
    free_running, // of the msr PMU
    ibs,
    unknown,    // no table has the name or the PMU
    refused,    // its terms do not fit the PMU
    unresolved, // it has a variable whose value is not known
};

std::string_view to_string(EventKind kind);

struct UsedEvent {
    EventPlace place;
    EventSpec spec;
    std::string text;      // as on the command line
    std::string modifiers; // with those of its group
    unsigned precise = 0;
    bool through_libpfm = false;

    EventKind kind = EventKind::unknown;
    std::string remark;       // what it counts, where perf or the kernel says; why it is refused
    std::string generic_name; // the usual name of a generic hardware or cache event
    std::vector<Selection> selections;
    bool by_code = false; // the user wrote the numbers, not a name
    /// If the command does not name it: PerfOption::implied_by.
    std::optional<std::string> implied_by;

    bool has_modifier(char letter) const { return modifiers.find(letter) != std::string::npos; }
    bool is_core() const;
    bool is_uncore() const;
    /// The word of the spec that should be an event's name.
    std::string unknown_name() const;
    const Term* term(std::string_view name) const;
};

std::vector<UsedEvent> resolve_events(const PerfCommand& command, const Database& database,
                                      const CpuId& cpu);

/// The kernel's names for the CPU's core PMUs.
std::vector<std::string> core_pmus(const CpuId& cpu);

/// Whether perf itself takes the term, as it does "name" and "period", and not the PMU.
bool is_perf_term(std::string_view name);

} // namespace evcheck::commands
