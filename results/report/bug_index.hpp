// The list of a folder's bug reports, for whoever is to send them.
#pragma once

#include "results/report/bug_report.hpp"

namespace evcheck {

/// Not "index.md": scripts take every .md file of the folder for an issue to file.
inline constexpr std::string_view bug_index_name = "index.markdown";

/// The reports for one project, worst first.
struct UpstreamReports {
    const Upstream* upstream = nullptr;
    std::vector<const BugReport*> defects;
    std::vector<const BugReport*> questions;

    /// "2 defects and 1 question".
    std::string counts() const;
};

/// The project with the most defects comes first.
std::vector<UpstreamReports> by_upstream(const std::vector<BugReport>& reports);

std::string render_bug_index(const std::vector<BugReport>& reports);

} // namespace evcheck
