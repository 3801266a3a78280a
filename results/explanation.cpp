#include "results/explanation.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"
#include "results/finding_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

using commands::EventExplanation;
using commands::Explanation;

std::string render_event(const EventExplanation& event, const Style& style) {
    std::string text = style.paint(Tone::strong, printable(event.spec));
    text += event.implied_by.empty() ? "\n" : " (implied)\n";
    if (!event.remark.empty()) {
        text += wrap(printable(event.remark), "  ");
    }
    for (const commands::Count& count : event.counts) {
        if (count.perf != event.spec) {
            text += fmt::format("  = {}\n", count.perf);
        }
        std::vector<std::string> parts{count.names.empty() ? "" : count.names.front(),
                                       count.meaning};
        std::erase(parts, "");
        if (!parts.empty()) {
            text += wrap(printable(join(parts, ": ")), "    ");
        }
    }
    return text;
}

std::string render_findings(const std::vector<Finding>& findings, const Style& style) {
    std::string text;
    for (Finding finding : findings) {
        // The heading has the CPU, the message has the events, and the fix comes last.
        finding.cpus.clear();
        finding.events.clear();
        finding.fix.clear();
        text += '\n';
        text += render_finding(finding, style);
    }
    return text;
}

std::string last_line(const std::vector<Finding>& findings, std::size_t unchecked,
                      const Style& style) {
    if (unchecked == 0) {
        return findings.empty() ? style.paint(Tone::good, "No problem found.")
                                : count_by_severity(findings);
    }
    return fmt::format("{}; {}", count_by_severity(findings),
                       style.paint(Tone::doubtful, counted(unchecked, "part") + " not checked"));
}

Json event_to_json(const EventExplanation& event) {
    Json counts = Json::array();
    for (const commands::Count& count : event.counts) {
        counts.push_back({{"pmu", count.pmu},
                          {"config", hex(count.raw.config)},
                          {"config1", hex(count.raw.config1)},
                          {"perf", count.perf},
                          {"names", count.names},
                          {"meaning", count.meaning}});
    }
    return {{"spec", event.spec},
            {"kind", to_string(event.kind)},
            {"remark", event.remark},
            {"selects", std::move(counts)},
            {"implied_by", event.implied_by}};
}

} // namespace

std::string render_explanation(const Explanation& explanation, const Style& style) {
    std::string text = wrap(printable(
        explanation.target.empty() ? fmt::format("Events on {}", describe(explanation.cpu))
                                   : fmt::format("{} on {}, for {}", command_name(explanation.mode),
                                                 describe(explanation.cpu), explanation.target)));
    text += explanation.events.empty() ? "" : "\n";
    for (const EventExplanation& event : explanation.events) {
        text += render_event(event, style);
    }
    text += render_findings(explanation.findings, style);
    text += '\n';
    for (const std::string& item : explanation.unchecked) {
        text += wrap(printable(item), "Not checked: ");
    }
    text += last_line(explanation.findings, explanation.unchecked.size(), style);
    text += '\n';
    const auto fixed = std::ranges::find_if(
        explanation.findings, [](const Finding& finding) { return !finding.fix.empty(); });
    if (fixed != explanation.findings.end()) {
        text += fmt::format("\n{}\n  {}\n",
                            fixed->severity == Severity::note ? "To be safe:" : "Corrected:",
                            style.paint(Tone::good, printable(fixed->fix)));
    }
    return text;
}

Json explanation_to_json(const Explanation& explanation) {
    Json document = new_document("explain");
    document["cpu"] = to_string(explanation.cpu);
    document["mode"] = to_string(explanation.mode);
    document["target"] = explanation.target;
    document["events"] = Json::array();
    for (const EventExplanation& event : explanation.events) {
        document["events"].push_back(event_to_json(event));
    }
    document["findings"] = findings_to_json(explanation.findings);
    document["unchecked"] = explanation.unchecked;
    return document;
}

} // namespace evcheck
