// The options by which lint, fix and diff choose their findings and their exit status.
#pragma once

#include "cli/command.hpp"
#include "cli/table_options.hpp"
#include "results/lint_output.hpp"

namespace evcheck::cli {

/// The tables that lint reads, and the findings that the options let through.
struct LintRun {
    LoadRequest request;
    Database database;
    std::vector<CpuId> cpus; // empty for all
    LintResult result;
};

class FindingOptions {
public:
    void declare(Options& options);

    /// Throws UsageError for an unknown rule, severity or source.
    void validate() const;
    /// The findings of the chosen rules, which are merged without the others.
    LintResult lint(const Database& database, const std::vector<CpuId>& cpus) const;
    /// Throws UsageError if there is no table to check.
    LintRun run(const TableOptions& tables) const;
    void filter(std::vector<Finding>& findings) const;
    FindingView view() const;
    ExitCode exit_code(const std::vector<Finding>& findings) const;

private:
    std::function<bool(std::string_view)> chosen_rules() const;

    std::vector<std::string> rules_;
    std::vector<std::string> skipped_rules_;
    std::vector<std::string> faulty_sources_;
    std::optional<std::string> severity_;
    std::optional<std::string> fail_on_;
    bool verbose_ = false;
};

} // namespace evcheck::cli
