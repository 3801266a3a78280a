// What was measured, on which machine. It holds all that the judge needs.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "experiments/check.hpp"

namespace evcheck {

struct TableInUse {
    std::string source;
    std::string table;
    std::string version;

    bool operator==(const TableInUse&) const = default;
};

/// The online CPUs of a socket or a memory node.
struct CpuGroup {
    unsigned id = 0;
    std::vector<unsigned> cpus;

    bool operator==(const CpuGroup&) const = default;
};

/// Whatever is not known, as for perf's output, is empty.
struct Identity {
    std::string host;
    std::optional<CpuId> cpu;
    std::string microcode;
    std::string kernel;
    std::string time;    // UTC: "2026-03-01T12:00:00Z"
    std::string version; // of evcheck
    std::vector<CpuGroup> sockets;
    std::vector<CpuGroup> nodes;
    std::vector<TableInUse> tables;

    bool operator==(const Identity&) const = default;
};

enum class CountState { counted, multiplexed, not_counted, not_supported };

/// "counted", "multiplexed", "not counted", "not supported".
std::string_view to_string(CountState state);
std::optional<CountState> parse_count_state(std::string_view name);

/// One counter over one window, or one row of perf's output.
struct Count {
    std::string event;
    std::string scope; // "S1", "CPU0" or empty
    std::optional<double> value;
    std::string unit;
    CountState state = CountState::counted;
    std::optional<std::uint64_t> enabled_ns;
    std::optional<std::uint64_t> running_ns;

    // From evcheck run:
    std::optional<std::size_t> run; // index into Result::runs
    std::optional<double> idle;     // the count over that run's idle_seconds

    // From perf stat:
    std::string pmu; // of a row such as "unc_m_cas_count.rd [uncore_imc_0]"
    std::string cgroup;
    std::optional<double> time; // the end of its interval
    std::optional<double> running_percent;
    std::optional<double> variation_percent;
    unsigned line = 0;
    std::optional<unsigned> cpus; // how many of them the row sums up

    bool operator==(const Count&) const = default;
};

/// One timed window of a kernel.
struct Run {
    std::size_t trial = 0; // index into Result::trials
    std::string kernel;
    unsigned cpu = 0;
    unsigned node = 0;
    std::uint64_t bytes = 0; // by STREAM's convention
    double seconds = 0;
    double idle_seconds = 0;
    std::optional<double> placed; // the share of its pages found on `node`
    bool stayed_on_cpu = true;

    bool operator==(const Run&) const = default;
};

/// Events whose sum is said to count a quantity.
struct Subject {
    std::string quantity;
    std::vector<std::string> events; // as in Count::event
    std::string pmu;                 // of the first
    RawConfig raw;
    std::vector<Claim> claims;
    bool experimental = false;
    std::string refusal; // why it could not be counted, and what would help
    /// Of an experimental event: it may count more than the quantity, as speculation adds to it,
    /// and never less.
    bool only_overcounts = false;

    bool operator==(const Subject&) const = default;
};

/// Marks a trial that tells an event from those that count the same under its main workload.
struct ControlRun {
    std::string workload;  // "loads that hit the L1"
    double operations = 0; // how many of those, per run
    /// Other programs can make the workload cause the quantity, as by filling a shared cache.
    bool depends_on_others = false;

    bool operator==(const ControlRun&) const = default;
};

/// One kernel at one place, repeated under one set of counters that fit together.
struct Trial {
    Experiment experiment = Experiment::offcore_uncore;
    std::string kernel;
    std::optional<unsigned> socket;
    std::optional<unsigned> node;
    std::optional<unsigned> home_socket; // that of the node
    std::vector<Subject> subjects;
    std::optional<Subject> controllers;
    std::optional<Subject> home_agents;
    std::optional<Range> expected; // per run
    std::optional<double> likely;  // within `expected`, where the CPU's behaviour is known
    double tolerance = 0;
    std::string skipped; // why it did not run, and what would help

    /// In a bit sweep: the bits that it goes through, and what the tables say of them.
    std::uint64_t swept_bits = 0;
    std::vector<Subject> bit_claims;

    std::optional<ControlRun> control;
    /// Why, on this machine, too low a count would refute nothing: that of the controllers if the
    /// trial has them, else that of its subjects.
    std::string may_fall_short;
    std::string disputed_entry; // its name, in run --disputed
    /// Why, on this machine, a count of exactly zero would refute nothing.
    std::string may_be_silent;

    bool operator==(const Trial&) const = default;
};

/// What the user says that a recorded workload read from DRAM.
struct ExpectedReads {
    std::optional<unsigned> socket; // nothing: the whole machine
    Range bytes;

    bool operator==(const ExpectedReads&) const = default;
};

/// The rows of one event in perf's output, summed over boxes and intervals.
struct Total {
    std::string event;
    std::string scope; // empty: all scopes
    double value = 0;
    std::string unit;
    std::optional<double> bytes; // of DRAM traffic
    std::size_t rows = 0;
    bool estimated = false; // from multiplexed rows

    bool operator==(const Total&) const = default;
};

struct Result {
    std::string file; // where it was read from or saved to
    Identity identity;
    std::vector<Trial> trials; // empty for perf's output
    std::vector<Run> runs;
    std::vector<Count> counts;
    bool interrupted = false;

    // For perf's output:
    std::optional<double> elapsed_seconds;
    std::vector<ExpectedReads> expected_reads;

    // The judge's work:
    std::vector<Check> checks;
    std::vector<Total> totals;
    std::vector<std::string> notes;

    // What is known of the reach of perf's output:
    std::string target;             // from its heading: "'system wide'", "'CPU(s) 0'", "'./app'"
    bool has_unsure_bounds = false; // it is one of several runs, and may hold rows of the next
    bool is_whole_machine = false;  // the user says that it has every CPU's rows, to the end

    /// Of a run: how many entries of tables got a pass or a fail.
    std::optional<std::size_t> entries_tested;

    bool operator==(const Result&) const = default;
};

} // namespace evcheck
