#include "cli/finding_options.hpp"

#include "cli/console.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/fix/repairs.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::cli {
namespace {

std::vector<std::string> items_of(const std::vector<std::string>& lists) {
    std::vector<std::string> items;
    for (const std::string& list : lists) {
        for (const std::string_view item : split(list, ',')) {
            items.push_back(to_lower(item));
        }
    }
    return items;
}

/// An empty list admits all.
bool is_among(std::string_view name, const std::vector<std::string>& names) {
    return names.empty() || std::ranges::count(names, name) != 0;
}

Severity severity_or(const std::optional<std::string>& name, Severity fallback) {
    const auto severity = name ? parse_severity(*name) : fallback;
    if (!severity) {
        throw UsageError(
            fmt::format("unknown severity '{}'; use error, warning or note", printable(*name)));
    }
    return *severity;
}

void require_rule(const std::string& name) {
    std::vector<std::string> names;
    for (const Rule& rule : table_rules()) {
        names.emplace_back(rule.name);
    }
    for (const derived::FormulaRule& rule : derived::formula_rules()) {
        names.emplace_back(rule.name);
    }
    if (std::ranges::count(names, name) == 0) {
        const std::vector<std::string> nearest = nearest_names(name, names);
        throw UsageError(fmt::format(
            "unknown rule '{}'{}; 'evcheck lint --list-rules' shows them all", printable(name),
            nearest.empty() ? "" : fmt::format(" (nearest: {})", join(nearest, ", "))));
    }
}

} // namespace

void FindingOptions::declare(Options& options) {
    options.value("--rule", "LIST", rules_, "Report only these rules");
    options.value("--skip-rule", "LIST", skipped_rules_, "Report all rules but these");
    options.value("--severity", "LEVEL", severity_,
                  "Report this severity and worse: error, warning or note");
    options.value(
        "--at-fault", "LIST", faulty_sources_,
        "Report only faults of these sources; 'unknown' where it is not clear which is wrong");
    options.value("--fail-on", "LEVEL", fail_on_,
                  "Exit with 1 at this severity or worse (default: error)");
    options.flag("--verbose", verbose_,
                 "Show every affected name, all evidence and each finding's id");
}

void FindingOptions::validate() const {
    severity_or(severity_, Severity::note);
    severity_or(fail_on_, Severity::error);
    std::ranges::for_each(items_of(rules_), require_rule);
    std::ranges::for_each(items_of(skipped_rules_), require_rule);
    for (const std::string& name : items_of(faulty_sources_)) {
        if (name != "unknown" && !parse_source(name)) {
            std::vector<std::string> names;
            std::ranges::transform(all_sources(), std::back_inserter(names),
                                   [](const SourceInfo& info) { return std::string(info.name); });
            throw UsageError(fmt::format("unknown source '{}'; use {} or unknown", printable(name),
                                         join(names, ", ")));
        }
    }
}

std::function<bool(std::string_view)> FindingOptions::chosen_rules() const {
    return [rules = items_of(rules_), skipped = items_of(skipped_rules_)](std::string_view rule) {
        return is_among(rule, rules) && std::ranges::count(skipped, rule) == 0;
    };
}

LintResult FindingOptions::lint(const Database& database, const std::vector<CpuId>& cpus) const {
    LintResult result = evcheck::lint(database, cpus, chosen_rules());
    fix::point_at_shared_lines(database, result.findings);
    return result;
}

LintRun FindingOptions::run(const TableOptions& tables) const {
    LintRun run{tables.request()};
    run.request.all_cpus = true;
    run.request.metrics = run.request.derived = true;
    run.database = load_tables(run.request);
    run.cpus = tables.cpu ? run.request.cpus : std::vector<CpuId>();
    run.result = lint(run.database, run.cpus);
    if (run.result.coverage.empty() && run.database.sheets().empty()) {
        throw UsageError(fmt::format(
            "there is no table to check{}; give one with --tables, or run 'evcheck fetch'",
            run.cpus.empty() ? "" : " for " + describe(run.cpus)));
    }
    filter(run.result.findings);
    return run;
}

void FindingOptions::filter(std::vector<Finding>& findings) const {
    const Severity mildest = severity_or(severity_, Severity::note);
    const auto is_chosen = chosen_rules();
    const std::vector<std::string> sources = items_of(faulty_sources_);
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.severity > mildest || !is_chosen(finding.rule) ||
               !is_among(finding.source ? to_string(*finding.source) : "unknown", sources);
    });
}

FindingView FindingOptions::view() const {
    return {output_style(), verbose_ ? Detail::full : Detail::brief,
            std::max(severity_or(severity_, Severity::warning),
                     severity_or(fail_on_, Severity::error)) == Severity::note};
}

ExitCode FindingOptions::exit_code(const std::vector<Finding>& findings) const {
    const Severity failing = severity_or(fail_on_, Severity::error);
    const bool fails = std::ranges::any_of(
        findings, [&](const Finding& finding) { return finding.severity <= failing; });
    return fails ? ExitCode::failed : ExitCode::done;
}

} // namespace evcheck::cli
