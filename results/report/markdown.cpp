// The summary for a pull request or a wiki.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_text.hpp"
#include "results/report/formats.hpp"
#include "results/report/markup.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::size_t most_rows = 50;
constexpr std::size_t most_hosts = 8;
/// GitHub refuses a comment of more than 65,536 characters.
constexpr std::size_t most_finding_bytes = 40'000;

/// The cells are Markdown already.
using Row = std::vector<std::string>;

std::string table_line(const Row& cells) {
    return fmt::format("| {} |\n", join(cells, " | "));
}

std::string table(const Row& heads, const std::vector<Row>& rows, std::size_t most = most_rows) {
    std::string text = table_line(heads) + table_line(Row(heads.size(), "---"));
    for (std::size_t i = 0; i < std::min(rows.size(), most); ++i) {
        text += table_line(rows[i]);
    }
    if (rows.size() > most) {
        text += fmt::format("\nAnd {} more, which `--format html` shows.\n", rows.size() - most);
    }
    return text + '\n';
}

std::string section(std::string_view title, const Row& heads, const std::vector<Row>& rows) {
    return rows.empty() ? "" : fmt::format("### {}\n\n{}", title, table(heads, rows));
}

std::string marked(Standing standing) {
    const std::string_view mark = standing == Standing::fail   ? "**"
                                  : standing == Standing::pass ? ""
                                                               : "*";
    return fmt::format("{0}{1}{0}", mark, to_string(standing));
}

std::string host_list(const std::vector<std::string>& hosts) {
    return markdown_text(first_few(hosts, most_hosts));
}

std::string cell_text(const HostsByStanding& cell, std::size_t hosts) {
    std::vector<std::string> parts;
    std::size_t absent = hosts;
    const auto add = [&](const std::string& what, std::size_t count) {
        parts.push_back(count == hosts ? what : fmt::format("{} {}", count, what));
    };
    for (const auto& [standing, names] : cell) {
        add(marked(standing), names.size());
        absent -= names.size();
    }
    if (absent > 0) {
        add("*not run*", absent);
    }
    return join(parts, ", ");
}

std::string matrix_table(const Matrix& matrix) {
    Row heads{"CPU model", "Hosts"};
    for (const Experiment experiment : matrix.experiments) {
        heads.push_back(fmt::format("{}{}", to_string(experiment),
                                    tests_hardware_event(experiment) ? "" : " (self-check)"));
    }
    std::vector<Row> rows;
    for (const MatrixRow& model : matrix.rows) {
        Row& row = rows.emplace_back(Row{markdown_text(model.model), std::to_string(model.hosts)});
        for (const HostsByStanding& cell : model.cells) {
            row.push_back(cell_text(cell, model.hosts));
        }
    }
    return "## Conformance matrix\n\n" + table(heads, rows, rows.size()) +
           "Each host counts once, with its newest verdicts. A judged file of perf's output counts "
           "as a host. A verdict in italics is neither a pass nor a failure. A self-check tests "
           "evcheck's set-up, and no hardware event.\n\n";
}

std::string disagreements(const Matrix& matrix) {
    std::vector<Row> rows;
    for (const Disagreement& item : matrix.disagreements) {
        std::vector<std::string> sides;
        sides.reserve(item.sides.size());
        for (const auto& [standing, hosts] : item.sides) {
            sides.push_back(fmt::format("{}: {}", marked(standing), host_list(hosts)));
        }
        rows.push_back(
            {markdown_text(item.model), markdown_text(item.subject), join(sides, "; "),
             item.difference.empty() ? "nothing recorded" : markdown_text(item.difference)});
    }
    return section("Hosts of one model that disagree",
                   {"CPU model", "Check", "Hosts", "What else differs"}, rows);
}

std::string changes(const Matrix& matrix) {
    std::vector<Row> rows;
    rows.reserve(matrix.changes.size());
    for (const VerdictChange& item : matrix.changes) {
        rows.push_back({markdown_text(item.model), markdown_text(item.subject),
                        fmt::format("{} to {}", marked(item.before), marked(item.after)),
                        item.cause.empty() ? "nothing recorded" : markdown_text(item.cause),
                        host_list(item.hosts)});
    }
    return section("Verdicts that changed",
                   {"CPU model", "Check", "Verdict", "What else changed", "Hosts"}, rows);
}

std::string undecided(const Matrix& matrix) {
    std::vector<Row> rows;
    rows.reserve(matrix.undecided.size());
    for (const UndecidedHosts& item : matrix.undecided) {
        rows.push_back({host_list(item.hosts), markdown_text(item.model), markdown_text(item.state),
                        markdown_text(item.reason)});
    }
    return section("Hosts without a hardware verdict", {"Hosts", "CPU model", "State", "Why"},
                   rows);
}

/// One row for each event on each model, with the figures of the first host.
std::string checks_with(Verdict verdict, std::string_view title, const Matrix& matrix) {
    struct Group {
        const Check* first = nullptr;
        std::vector<std::string> hosts;
    };
    std::map<std::pair<std::optional<CpuId>, std::string>, Group> groups;
    for (const auto& [result, checks] : matrix.current) {
        for (const Check* check : checks) {
            if (check->verdict != verdict) {
                continue;
            }
            Group& group =
                groups.try_emplace({result->cpu, subject_of(*check)}, Group{check}).first->second;
            if (group.hosts.empty() || group.hosts.back() != result->label()) {
                group.hosts.push_back(result->label());
            }
        }
    }
    std::vector<Row> rows;
    rows.reserve(groups.size());
    for (const auto& [key, group] : groups) {
        rows.push_back({markdown_text(model_name(key.first)), markdown_text(key.second),
                        host_list(group.hosts), markdown_text(group.first->reason)});
    }
    return section(title, {"CPU model", "Check", "Hosts", "Reason, on the first host"}, rows);
}

std::string rule_table(const std::vector<Finding>& findings) {
    std::map<std::string, std::map<Severity, std::size_t>> counts;
    for (const Finding& finding : findings) {
        ++counts[finding.rule][finding.severity];
    }
    std::vector<Row> rows;
    rows.reserve(counts.size());
    for (auto& [rule, count] : counts) {
        rows.push_back({markdown_name(rule), std::to_string(count[Severity::error]),
                        std::to_string(count[Severity::warning]),
                        std::to_string(count[Severity::note])});
    }
    return table({"Rule", "Errors", "Warnings", "Notes"}, rows);
}

std::string finding_item(const Finding& finding) {
    std::string text =
        fmt::format("- **{}** {}", to_string(finding.severity), markdown_name(finding.rule));
    if (finding.source) {
        text += fmt::format(" in {}", to_string(*finding.source));
    }
    if (!finding.cpus.empty()) {
        text += " on " + markdown_text(describe(finding.cpus));
    }
    text += fmt::format(": {}\n", markdown_text(finding.message));
    const auto add = [&](std::string_view label, const std::string& value) {
        if (!value.empty()) {
            text += fmt::format("  - {}: {}\n", label, value);
        }
    };
    add("Events", markdown_text(first_few(finding.events, 3)));
    add("Place", finding.location ? markdown_name(to_string(*finding.location)) : "");
    add("Fix", markdown_text(finding.fix));
    return text;
}

std::string findings_part(const std::vector<Finding>& findings) {
    if (findings.empty()) {
        return "## Findings\n\nNone.\n\n";
    }
    std::string list;
    std::size_t shown = 0;
    for (; shown < findings.size() && list.size() < most_finding_bytes; ++shown) {
        list += finding_item(findings[shown]);
    }
    if (shown < findings.size()) {
        list +=
            fmt::format("\nAnd {} more, which `--format html` shows.\n", findings.size() - shown);
    }
    return fmt::format("## Findings\n\n{}.\n\n{}{}\n", count_by_severity(findings),
                       rule_table(findings), list);
}

std::string damaged_part(const std::vector<DamagedFile>& damaged) {
    std::string text = "## Files that could not be read\n\n";
    for (const DamagedFile& file : damaged) {
        text += fmt::format("- {}\n", markdown_text(file.message));
    }
    return text + '\n';
}

} // namespace

std::string render_markdown(const ReportInputs& inputs, const Matrix& matrix) {
    std::string text = "# evcheck report\n\n";
    if (!matrix.rows.empty()) {
        text += matrix_table(matrix) + disagreements(matrix) + changes(matrix) + undecided(matrix) +
                checks_with(Verdict::fail, "Failed checks", matrix) +
                checks_with(Verdict::inconclusive, "Inconclusive checks", matrix);
    }
    if (!inputs.damaged.empty()) {
        text += damaged_part(inputs.damaged);
    }
    if (inputs.finding_documents > 0) {
        text += findings_part(inputs.findings);
    }
    return text + fmt::format("Made from {}.\n", counted(inputs.files_read, "file"));
}

} // namespace evcheck
