// Which CPUs, sockets, boxes and time a recording can be shown to cover. Only perf's heading says
// what it was asked to count, and nothing says whether rows were removed later.
#pragma once

#include "experiments/judge/interval.hpp"

#include <set>

namespace evcheck {

/// What perf summed each row over.
enum class Aggregation { machine, socket, die, core, node, cpu, thread, mixed };

/// Each `doubt_` function gives what stands against any verdict, with the remedy, or nothing.
class RecordedCoverage {
public:
    /// `recipe` may be null. The rows' counts must outlive it.
    RecordedCoverage(const Result& result, const std::vector<RecordedRow>& rows,
                     const Recipe* recipe, bool has_passing_twin = false);

    Aggregation aggregation() const { return aggregation_; }
    /// How many the rows name: 0 if they name none.
    std::size_t sockets() const { return scopes_of_socket_.size(); }
    /// By the user's word.
    bool is_whole_machine() const { return is_whole_machine_; }
    bool has_several_intervals() const { return interval_ends_.size() > 1; }
    bool has_intervals() const { return !interval_ends_.empty(); }

    std::string doubt_about_run() const;
    /// Whether all of the machine's memory controllers were counted.
    std::string doubt_about_sockets() const;
    /// Whether the core events count on all of its CPUs.
    std::string doubt_about_cpus() const;
    std::string doubt_about(const CoreSum& sum) const;
    /// Of one socket, or of all.
    std::string doubt_about(const SocketLines& uncore, SocketLines::Socket socket) const;
    /// Whether the intervals cover the run from its start, without a gap.
    std::string doubt_about_intervals() const;

    /// Agreement shows that both sides saw the same traffic. A disagreement needs a sign that perf
    /// ran with -a and not with -C: the heading, or the same number of CPUs, at least this many, on
    /// each of several sockets.
    bool shows_all_cpus(unsigned least_per_socket) const;

private:
    std::string doubt_about_boxes(const std::vector<RecordedRow>& rows,
                                  std::optional<std::size_t>& boxes_elsewhere) const;

    const Recipe* recipe_;
    std::string target_;
    bool has_unsure_bounds_;
    bool is_whole_machine_;
    bool has_passing_twin_;
    Aggregation aggregation_ = Aggregation::machine;
    std::set<std::string_view> scopes_;
    std::set<std::string_view> uncore_scopes_; // in which the controllers must have a row
    std::map<unsigned, std::size_t> scopes_of_socket_;
    std::set<unsigned> cpu_counts_; // of the core events' rows
    bool has_gaps_ = false;         // in the numbers of the sockets, nodes or CPUs
    std::set<double> interval_ends_;
};

/// Equal for two runs that look like the work of one perf command.
std::string likeness_of(const Result& result);

} // namespace evcheck
