// Everything that a report is made from: the saved JSON of other commands.
#pragma once

#include "results/report/saved_result.hpp"
#include "validator/finding.hpp"

#include <map>
#include <set>

namespace evcheck {

/// What evcheck-slurm recorded of one attempt to run on a node.
struct NodeAttempt {
    std::string file;
    std::string host;
    std::string feature;
    std::string state; // "done", "down", "timeout", ...
    std::string reason;
    std::string time;
};

struct DamagedFile {
    std::string file;
    std::string message; // names the file, the place and the cause
};

struct ReportInputs {
    std::vector<Finding> findings;          // each once, worst first
    std::set<std::string> command_line_ids; // findings about a command line, not a table
    std::size_t finding_documents = 0;      // a clean lint counts too
    std::vector<SavedResult> results;       // oldest first
    std::vector<NodeAttempt> attempts;      // oldest first
    std::vector<DamagedFile> damaged;
    std::size_t files_read = 0;
    std::size_t files_passed_over = 0; // in folders: logs, earlier reports and the like
    std::map<std::string, std::string> document_of_finding; // by id: the input file that holds it
};

/// Each path is a file, "-", or a folder, which is read with all below it. A file that cannot be
/// read goes into `damaged`, and the rest are still read.
ReportInputs read_report_inputs(const std::vector<std::string>& paths);

} // namespace evcheck
