// A verdict on a claim about an event.
#pragma once

#include "eventdb/event.hpp"

namespace evcheck {

enum class Experiment {
    page_faults,     // pages touched against page faults
    breakpoint,      // stores against a hardware breakpoint
    placement,       // a kernel runs on the wanted CPU with its pages on the wanted node
    socket_counting, // a software event, counted per socket, sees the work where it ran
    offcore_uncore,
    bit_sweep,
    core_events,
    event_response,   // run --event
    expected_traffic, // judge --expect-reads
    disputed,         // run --disputed, where no count is known
};

/// As in JSON and on the command line: "offcore-uncore".
std::string_view to_string(Experiment experiment);
std::optional<Experiment> parse_experiment(std::string_view name);
/// False for the self-checks, which need no PMU.
bool tests_hardware_event(Experiment experiment);

enum class Verdict { pass, fail, inconclusive, skipped };

std::string_view to_string(Verdict verdict);
std::optional<Verdict> parse_verdict(std::string_view name);

/// Those whose figures a check compares.
enum class Party { core, controllers, home_agents, workload };

/// "core", "controllers", "home-agents", "workload".
std::string_view to_string(Party party);
std::optional<Party> parse_party(std::string_view name);

struct Range {
    double low = 0;
    double high = 0;

    bool operator==(const Range&) const = default;
};

/// A table's entry, which says by its name what an encoding counts.
struct Claim {
    std::string source; // a Source's name, or "evcheck" for its own recipes and bit layouts
    std::string table;
    std::string version;
    std::string event;
    RawConfig raw; // as the table has it; for a part of an offcore value, config1 is that part
    std::optional<Location> location;

    bool operator==(const Claim&) const = default;
};

Claim claim_of(const Event& entry);

/// What an event counted under one workload.
struct Response {
    std::string workload; // what it causes: "L2 misses"
    double caused = 0;    // how many of those
    double counted = 0;

    bool operator==(const Response&) const = default;
};

struct Check {
    Experiment experiment = Experiment::offcore_uncore;
    Verdict verdict = Verdict::skipped;
    std::string reason;

    std::string quantity; // what the event is claimed to count: "local DRAM reads"
    std::string event;    // the spec that was counted; several are joined by " + "
    std::string pmu;      // of the first
    std::optional<RawConfig> raw;
    std::vector<Claim> claims;

    std::optional<unsigned> socket; // where the work ran
    std::optional<unsigned> node;   // where its memory lay; in perf's output, that socket

    std::optional<double> measured;
    std::optional<double> reference;
    std::optional<Party> against;      // whose figure the reference is
    std::optional<double> ratio;       // measured / reference
    std::optional<double> uncertainty; // of the ratio, to either side
    std::optional<double> tolerance;   // 0.05
    std::optional<Range> expected;     // what the workload must cause
    std::optional<Party> odd_one_out;
    bool experimental = false;       // rests on unconfirmed facts, so it cannot fail
    std::vector<Response> responses; // of a disputed entry

    /// The sources of the claims, each once.
    std::vector<std::string> sources() const;

    bool operator==(const Check&) const = default;
};

} // namespace evcheck
