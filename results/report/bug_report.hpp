// Reports for the people who can fix a table. They are only ever written to files.
#pragma once

#include "results/report/inputs.hpp"
#include "results/report/upstream.hpp"

namespace evcheck {

struct BugReport {
    std::string file_name; // the same for the same root cause; never holds a folder
    std::string title;
    const Upstream* upstream = nullptr;
    bool is_question = false;
    std::string text;
};

/// One for each root cause. None names a host, or a folder of the machine that it was made on.
std::vector<BugReport> draft_bug_reports(const ReportInputs& inputs);

} // namespace evcheck
