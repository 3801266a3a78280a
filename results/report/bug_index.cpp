#include "results/report/bug_index.hpp"

#include "eventdb/support/text.hpp"
#include "results/report/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

namespace evcheck {
namespace {

void sort_worst_first(std::vector<const BugReport*>& reports) {
    std::ranges::stable_sort(reports, std::greater{}, [](const BugReport* report) {
        return std::tuple(report->failed_a_check, report->formulas_reached, report->entries);
    });
}

std::string index_table(std::string_view title, const std::vector<const BugReport*>& reports) {
    if (reports.empty()) {
        return "";
    }
    std::string text =
        fmt::format("\n### {}\n\n| Report | Entries | Notes |\n|---|---|---|\n", title);
    for (const BugReport* report : reports) {
        std::vector<std::string> notes;
        if (report->failed_a_check) {
            notes.emplace_back("failed a measurement");
        }
        if (report->formulas_reached > 0) {
            notes.push_back("used by " + counted(report->formulas_reached, "formula"));
        }
        if (report->attachment) {
            notes.push_back(fmt::format("attach [the patch]({})", report->attachment->file_name));
        } else if (report->has_patch) {
            notes.emplace_back("has a patch");
        }
        std::string_view subject = report->title;
        if (subject.starts_with(report->upstream->subject_tag)) {
            subject.remove_prefix(report->upstream->subject_tag.size());
        }
        text += fmt::format("| [{}]({}) | {} | {} |\n", markdown_text(subject), report->file_name,
                            report->entries, join(notes, "; "));
    }
    return text;
}

} // namespace

std::string UpstreamReports::counts() const {
    return fmt::format("{} and {}", counted(defects.size(), "defect"),
                       counted(questions.size(), "question"));
}

std::vector<UpstreamReports> by_upstream(const std::vector<BugReport>& reports) {
    std::map<Source, UpstreamReports> by_source;
    for (const BugReport& report : reports) {
        UpstreamReports& own = by_source[report.upstream->source];
        own.upstream = report.upstream;
        (report.is_question ? own.questions : own.defects).push_back(&report);
    }
    std::vector<UpstreamReports> all;
    for (auto& [source, own] : by_source) {
        sort_worst_first(own.defects);
        sort_worst_first(own.questions);
        all.push_back(std::move(own));
    }
    std::ranges::stable_sort(all, std::greater{}, [](const UpstreamReports& own) {
        return std::pair(own.defects.size(), own.questions.size());
    });
    return all;
}

std::string render_bug_index(const std::vector<BugReport>& reports) {
    std::string text =
        "# Bug reports\n\n"
        "Nothing was sent. Before you send a report, check that the project's latest table "
        "still has the fault.\n\n"
        "A defect states what is wrong. A question asks, because the evidence does not settle "
        "it. The worst come first: entries that failed a measurement, then those that the most "
        "formulas (groups, presets and metrics) use, then the reports with the most "
        "entries.\n\n"
        "| Project | Defects | Questions | Send to |\n|---|---|---|---|\n";
    const std::vector<UpstreamReports> all = by_upstream(reports);
    for (const UpstreamReports& own : all) {
        text += fmt::format("| {} | {} | {} | <{}> |\n", own.upstream->name, own.defects.size(),
                            own.questions.size(), own.upstream->address);
    }
    for (const UpstreamReports& own : all) {
        text +=
            fmt::format("\n## {}\n{}{}", own.upstream->name, index_table("Defects", own.defects),
                        index_table("Questions", own.questions));
    }
    return text;
}

} // namespace evcheck
