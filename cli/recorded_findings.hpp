// explain's rules, applied to the events in perf's output.
#pragma once

#include "cli/table_options.hpp"
#include "experiments/result.hpp"
#include "validator/commands/explain.hpp"

#include <set>

namespace evcheck::cli {

/// For the recordings of one CPU. It says each thing once, however many runs repeat it.
class RecordedFindings {
public:
    /// `database` is what `request` loads, and must outlive it.
    RecordedFindings(const Database& database, const CpuId& cpu, LoadRequest request);

    /// Worst first. Adds a note to the result if it has more events than are looked at.
    std::vector<Finding> about(Result& result);

private:
    std::vector<Finding> explain(const std::vector<std::string>& specs, bool is_of_a_task);

    commands::Explainer explainer_;
    std::set<std::pair<std::string, bool>> seen_; // each event, and whether it was refused
};

} // namespace evcheck::cli
