// What 'evcheck lint' and 'evcheck diff' print.
#pragma once

#include "results/finding_text.hpp"
#include "validator/lint.hpp"
#include "validator/table_diff.hpp"

namespace evcheck {

struct FindingView {
    Style style;
    Detail detail = Detail::brief;
    bool shows_notes = false; // else they are only counted
};

/// How a baseline changed the list.
struct BaselineTally {
    std::size_t known = 0;    // findings left out
    std::size_t resolved = 0; // in the baseline, and no longer found
};

std::string render_lint(const LintResult& result, const std::optional<BaselineTally>& baseline,
                        const FindingView& view);
std::string lint_json(const LintResult& result, const std::optional<BaselineTally>& baseline,
                      const Database& database);

struct DiffResult {
    TableDiff tables;
    std::vector<Finding> brought;
    std::vector<Finding> resolved;
};

std::string render_diff(const DiffResult& result, const FindingView& view);
/// `database` holds the new tables.
std::string diff_json(const DiffResult& result, const Database& database);

} // namespace evcheck
