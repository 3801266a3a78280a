#include "results/explanation.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"
#include "results/finding_text.hpp"
#include "results/script_explanation.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

using commands::EventExplanation;
using commands::Explanation;
using commands::ScriptCommand;
using commands::ScriptExplanation;

std::string render_event(const EventExplanation& event, const Style& style) {
    std::string text = style.paint(Tone::strong, printable(event.spec));
    text += event.implied_by.empty() ? "\n" : " (implied)\n";
    if (!event.remark.empty()) {
        text += wrap(printable(event.remark), "  ");
    }
    for (const commands::Count& count : event.counts) {
        if (count.perf != event.spec) {
            text += fmt::format("  = {}\n", printable(count.perf));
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

/// Keeps the tabs and line ends that printable() would change.
std::string pasteable(std::string_view command) {
    std::string text;
    while (!command.empty()) {
        const std::size_t end = std::min(command.find_first_of("\t\n"), command.size());
        const std::size_t length =
            end > 0 && command.substr(end - 1).starts_with("\r\n") ? end - 1 : end;
        text.append(printable(command.substr(0, length)))
            .append(command.substr(length, end + 1 - length));
        command.remove_prefix(std::min(end + 1, command.size()));
    }
    return text;
}

std::string render_fix(std::string_view heading, std::string_view command, const Style& style) {
    // Indenting further lines would change a quoted string or a here-document.
    const bool is_one_line = !contains(command, "\n");
    return fmt::format("\n{}\n{}{}\n", printable(heading), is_one_line ? "  " : "",
                       style.paint(Tone::good, pasteable(command)));
}

std::string render_command(const Explanation& explanation, std::string_view place,
                           const Style& style) {
    // A file's name must not be broken at its spaces.
    std::string text =
        printable(place) +
        wrap(printable(explanation.target.empty()
                           ? fmt::format("Events on {}", describe(explanation.cpu))
                           : fmt::format("{} on {}, for {}", command_name(explanation.mode),
                                         describe(explanation.cpu), explanation.target)));
    text += explanation.events.empty() ? "" : "\n";
    for (const EventExplanation& event : explanation.events) {
        text += render_event(event, style);
    }
    return text + render_findings(explanation.findings, style) + '\n';
}

std::vector<Finding> findings_of(const ScriptExplanation& script) {
    std::vector<Finding> findings;
    for (const ScriptCommand& command : script.commands) {
        std::ranges::copy(command.explanation.findings, std::back_inserter(findings));
    }
    return findings;
}

std::string render_fixes(const ScriptExplanation& script, const std::vector<Finding>& findings,
                         const Style& style) {
    std::string text;
    if (!script.file.empty()) {
        for (const commands::CorrectedLines& lines : script.changes) {
            text += render_fix(fmt::format("Corrected, {}:{}:", script.file, lines.line),
                               lines.text, style);
        }
    } else if (!script.corrected.empty()) {
        const bool is_whole =
            std::ranges::none_of(script.commands, [](const ScriptCommand& command) {
                return !command.separate_fix.empty() ||
                       (command.explanation.failed() &&
                        std::ranges::all_of(command.explanation.findings, &std::string::empty,
                                            &Finding::fix));
            });
        text += render_fix(is_whole ? "Corrected:" : "Corrected in part; an error remains:",
                           script.corrected, style);
    }
    for (const ScriptCommand& command : script.commands) {
        if (!command.separate_fix.empty()) {
            text +=
                render_fix(fmt::format("The command of line {} should expand to:", command.line),
                           command.separate_fix, style);
        }
    }
    const auto note = std::ranges::find_if_not(findings, &std::string::empty, &Finding::fix);
    if (text.empty() && script.file.empty() && note != findings.end()) {
        text += render_fix(
            note->severity == Severity::note ? "To be safe:" : "Corrected:", note->fix, style);
    }
    return text;
}

ScriptExplanation as_script(const Explanation& explanation) {
    return {.cpu = explanation.cpu,
            .commands = {{.explanation = explanation}},
            .unchecked = explanation.unchecked};
}

} // namespace

std::string render_script_explanation(const ScriptExplanation& script, const Style& style) {
    std::string text;
    for (const ScriptCommand& command : script.commands) {
        text += render_command(
            command.explanation,
            script.file.empty() ? "" : fmt::format("{}:{}: ", script.file, command.line), style);
    }
    for (const std::string& item : script.unchecked) {
        text += wrap(printable(item), "Not checked: ");
    }
    const std::vector<Finding> findings = findings_of(script);
    return text + last_line(findings, script.unchecked.size(), style) + '\n' +
           render_fixes(script, findings, style);
}

Json script_explanation_to_json(const ScriptExplanation& script) {
    Json document = new_document("explain");
    const Explanation none;
    const Explanation& first = script.commands.empty() ? none : script.commands.front().explanation;
    document["cpu"] = to_string(script.cpu);
    document["mode"] = to_string(first.mode);
    document["target"] = first.target;
    Json events = Json::array();
    Json listed = Json::array();
    for (const ScriptCommand& command : script.commands) {
        for (const EventExplanation& event : command.explanation.events) {
            events.push_back(event_to_json(event));
            events.back()["command"] = listed.size();
        }
        listed.push_back({{"line", command.line},
                          {"mode", to_string(command.explanation.mode)},
                          {"target", command.explanation.target}});
    }
    document["commands"] = std::move(listed);
    document["events"] = std::move(events);
    document["findings"] = findings_to_json(findings_of(script));
    document["unchecked"] = script.unchecked;
    document["corrected"] = script.corrected;
    return document;
}

std::string render_explanation(const Explanation& explanation, const Style& style) {
    return render_script_explanation(as_script(explanation), style);
}

Json explanation_to_json(const Explanation& explanation) {
    return script_explanation_to_json(as_script(explanation));
}

} // namespace evcheck
