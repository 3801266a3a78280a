// A perf command line, read as perf reads it, in a form that can be edited and written back.
#pragma once

#include "eventdb/event_spec.hpp"
#include "validator/commands/shell_line.hpp"

namespace evcheck::commands {

enum class PerfMode {
    stat,
    record,
    top,
    specs, // bare event specs, with no word on how they will be used
    mem,
    c2c,
    likwid, // likwid-perfctr
};

std::string_view to_string(PerfMode mode);
/// "perf stat", "likwid-perfctr".
std::string command_name(PerfMode mode);

struct PerfOption {
    /// The long name; empty for an option that no known perf has. "unresolved" for a variable that
    /// may hold options, and "implied" for events that are not written.
    std::string name;
    std::string lead; // as written, with the gap before the value: "-e ", "--event=", "-a"
    std::optional<ShellWord> value;
    std::vector<EventGroup> groups; // of --event and --pfm-events
    std::string implied_by;         // the name of an option; empty for default events
    bool joined = false;            // to the letter before it, as -e is in -ae
};

struct EventPlace {
    std::size_t option = 0;
    std::size_t group = 0;
    std::size_t member = 0;

    auto operator<=>(const EventPlace&) const = default;
};

struct PerfCommand {
    PerfMode mode = PerfMode::specs;
    std::vector<ShellWord> head; // up to the subcommand: sudo perf stat
    std::vector<PerfOption> options;
    std::vector<ShellWord> workload; // with the "--" before it, if there is one
    std::string tail;
    /// For a command that is one word of another, as in sudo sh -c '...': what stands around it.
    std::string before;
    std::string after;

    bool has(std::string_view option) const;
    /// Of the last such option.
    std::optional<std::string> value(std::string_view option) const;
    bool has_workload() const;
    bool samples() const {
        return mode != PerfMode::stat && mode != PerfMode::specs && mode != PerfMode::likwid;
    }

    EventGroup& group_at(const EventPlace& place);
    EventSpec& event_at(const EventPlace& place);
    /// Shifts the places of later events.
    void remove(std::string_view option);
    /// Replaces the value of every such option.
    void set_value(std::string_view option, std::string_view text);
};

/// Takes the words of a command, one string that holds them all, or bare event specs.
/// Throws UsageError.
PerfCommand parse_perf_command(const std::vector<std::string>& arguments);

/// One line for a shell. What was not edited stays as it was written.
std::string to_string(const PerfCommand& command);

/// "r04d3": event and umask each with both their digits.
std::string raw_code(std::uint64_t config);
/// to_string(), but a raw code as `list` spells it, or else as raw_code() does.
std::string spelling(const EventSpec& spec, std::string_view list = "");
std::string spelling(const std::vector<EventGroup>& groups, std::string_view list = "");

} // namespace evcheck::commands
