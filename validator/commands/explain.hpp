// What a perf command would count, what is wrong with it, and the command that was meant.
#pragma once

#include "validator/commands/listing.hpp"
#include "validator/commands/machine_state.hpp"
#include "validator/commands/used_event.hpp"
#include "validator/finding.hpp"

namespace evcheck::commands {

/// What one kind of PMU would count for an event.
struct Count {
    std::string pmu;
    RawConfig raw; // without the control bits
    std::string perf;
    std::vector<std::string> names; // the best first; none if no table lists the code
    std::string meaning;
};

struct EventExplanation {
    std::string spec;
    EventKind kind = EventKind::unknown;
    std::string remark;
    std::vector<Count> counts;
    /// If the command does not name it: the option that adds it, or "default".
    std::string implied_by;
};

struct Explanation {
    CpuId cpu;
    PerfMode mode = PerfMode::specs;
    std::string target; // "every CPU", "process 1234"; empty for bare specs
    std::vector<EventExplanation> events;
    /// Worst first. A `fix` is a whole command line in which explain finds no error.
    std::vector<Finding> findings;
    std::vector<std::string> unchecked;

    /// An error, or an event that no table knows.
    bool failed() const;
};

struct Review;

/// Explains commands for one machine, and keeps what it has looked up for the next.
class Explainer {
public:
    /// `database` has the tables of `cpu`. `load_all_cpus` is called, once, only if a code has to
    /// be traced to another CPU or a name is libpfm4's to encode.
    Explainer(const Database& database, const CpuId& cpu, MachineState machine,
              std::function<Database()> load_all_cpus);

    /// With the request behind `database`, a code or a name is traced to other CPUs without loading
    /// all their entries.
    void search_in(LoadRequest request) { listings_.search_in(std::move(request)); }

    /// Throws UsageError for a list of CPUs that cannot be read.
    Explanation explain(const PerfCommand& command);

private:
    Review review(const PerfCommand& command);
    PerfCommand reread(const PerfCommand& command) const;
    /// The command with every repair made; empty if an error remains.
    std::string corrected(PerfCommand command);

    const Database& database_;
    CpuId cpu_;
    MachineState machine_;
    Listings listings_;
};

} // namespace evcheck::commands
