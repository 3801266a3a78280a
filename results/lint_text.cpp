#include "results/lint_output.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

std::string render_findings(const std::vector<Finding>& findings, const FindingView& view) {
    std::string text;
    for (const Finding& finding : findings) {
        if (view.shows_notes || finding.severity != Severity::note) {
            text += render_finding(finding, view.style, view.detail);
            text += '\n';
        }
    }
    return text;
}

std::string render_coverage(const LintResult& result) {
    if (result.coverage.empty()) {
        return "";
    }
    const auto row = [](const auto&... cells) {
        return fmt::format("  {:<8}{:>7}{:>9}{:>16}{:>16}{:>13}\n", cells...);
    };
    std::string text = "What the entries were compared with:\n";
    text += row("source", "tables", "entries", "another source", "related models", "neither");
    for (const SourceCoverage& each : result.coverage) {
        text += row(to_string(each.source), each.tables, each.entries, each.with_second_source,
                    each.with_relatives_only,
                    each.entries - each.with_second_source - each.with_relatives_only);
    }
    if (!result.single_source_cpus.empty()) {
        text +=
            wrap(fmt::format("No second source covers {}.", describe(result.single_source_cpus)));
    }
    return text;
}

std::vector<std::string> only_in(const TableItem& item, const TableItem& other) {
    std::vector<std::string> settings = item.settings;
    std::erase_if(settings, [&](const std::string& each) {
        return std::ranges::count(other.settings, each) != 0;
    });
    return settings.empty() ? std::vector<std::string>{"unset"} : settings;
}

std::string describe_change(const TableChange& change) {
    if (!change.before || !change.after) {
        const TableItem& item = change.before ? *change.before : *change.after;
        return fmt::format("{}: {}", item.name, join(item.settings, ", "));
    }
    if (change.kind() == "renamed") {
        return fmt::format("{} -> {}", change.before->name, change.after->name);
    }
    return fmt::format("{}: {} -> {}", change.after->name,
                       join(only_in(*change.before, *change.after), ", "),
                       join(only_in(*change.after, *change.before), ", "));
}

std::string render_changes(const TableDiff& diff, const Style& style) {
    std::string text;
    std::string last_heading;
    for (const TableChange& change : diff.changes) {
        const std::string heading = fmt::format("{} on {}:", change.kind(), describe(change.cpus));
        if (heading != last_heading) {
            text += style.paint(Tone::strong, heading);
            text += '\n';
            last_heading = heading;
        }
        text += wrap(printable(describe_change(change)), "  ");
    }
    return text.empty() ? text : text + '\n';
}

} // namespace

std::string render_lint(const LintResult& result, const std::optional<BaselineTally>& baseline,
                        const FindingView& view) {
    std::string text = render_findings(result.findings, view) + render_coverage(result);
    if (baseline) {
        text += wrap(fmt::format("The baseline hides {}, and lists {} that no longer {}.",
                                 counted(baseline->known, "finding"), baseline->resolved,
                                 baseline->resolved == 1 ? "applies" : "apply"));
    }
    const bool hides_notes =
        !view.shows_notes &&
        std::ranges::count(result.findings, Severity::note, &Finding::severity) != 0;
    return fmt::format("{}{}{}\n", text,
                       view.style.paint(Tone::strong, count_by_severity(result.findings)),
                       hides_notes ? " (--severity note shows the notes)" : "");
}

std::string render_diff(const DiffResult& result, const FindingView& view) {
    std::string text =
        render_changes(result.tables, view.style) + render_findings(result.brought, view);
    for (const Finding& finding : result.resolved) {
        if (view.shows_notes || finding.severity != Severity::note) {
            text += wrap(printable(fmt::format("[{}] {}", finding.rule, finding.message)),
                         "resolved: ");
        }
    }
    std::vector<std::string> counts;
    for (const std::string_view kind : {"changed", "renamed", "removed", "added"}) {
        counts.push_back(fmt::format(
            "{} {}", std::ranges::count(result.tables.changes, kind, &TableChange::kind), kind));
    }
    return fmt::format("{}Entries: {} in both versions; {}\nNew findings: {}\nResolved: {}\n", text,
                       result.tables.compared, join(counts, ", "),
                       count_by_severity(result.brought), count_by_severity(result.resolved));
}

} // namespace evcheck
