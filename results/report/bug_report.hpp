// Reports for the people who can fix a table. They are only ever written to files.
#pragma once

#include "results/report/inputs.hpp"
#include "results/report/upstream.hpp"

namespace evcheck {

struct Attachment {
    std::string file_name;
    std::string text;
};

struct BugReport {
    std::string file_name; // the same for the same root cause; never holds a folder
    std::string title;
    const Upstream* upstream = nullptr;
    bool is_question = false;
    std::string text;
    std::size_t entries = 0;
    std::size_t formulas_reached = 0; // the groups, presets and metrics that use the entries
    bool failed_a_check = false;
    bool has_patch = false;
    std::optional<Attachment> attachment; // the patch, if it is too long for the text
};

/// One for each root cause. None names a host, or a folder of the machine that it was made on.
std::vector<BugReport> draft_bug_reports(const ReportInputs& inputs);

} // namespace evcheck
