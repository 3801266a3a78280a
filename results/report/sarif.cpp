// SARIF 2.1.0. Section numbers are those of the OASIS standard.
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "results/finding_text.hpp"
#include "results/report/formats.hpp"
#include "results/report/markup.hpp"
#include "results/report/rule_help.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace evcheck {
namespace {

/// Any text has placeholders in braces (3.11.5).
std::string without_placeholders(std::string_view text) {
    return replace_all(replace_all(text, "{", "{{"), "}", "}}");
}

/// Even plain text has links in brackets (3.11.6).
Json message(std::string_view text) {
    std::string escaped;
    for (const char c : one_line(text)) {
        if (c == '[' || c == ']' || c == '\\') {
            escaped += '\\';
        }
        escaped += c;
    }
    return {{"text", without_placeholders(escaped)}};
}

/// GitHub's code scanning requires the three texts, and takes 1024 characters of a description.
Json describe_rule(const std::string& rule) {
    constexpr std::size_t longest = 1000;
    const RuleHelp help = rule_help(rule);
    std::string summary(rule_summary(rule));
    if (summary.empty()) {
        summary = parse_experiment(rule) ? fmt::format("A check of the experiment {} failed", rule)
                                         : fmt::format("The rule {} found a fault", rule);
    }
    std::string full = fmt::format("{}. {}", summary, help.description);
    if (full.size() > longest) {
        full.resize(std::min(full.rfind(". ", longest), longest) + 1);
    }
    Json description{{"id", one_line(rule)},
                     {"shortDescription", message(summary)},
                     {"fullDescription", message(trim(full))},
                     {"help", message(trim(full))}};
    if (!help.text.empty()) {
        description["help"] = {
            {"text", without_placeholders(fmt::format("{}.\n\n{}", summary, help.text))},
            {"markdown",
             without_placeholders(fmt::format("**{}.**\n\n{}", summary, help.markdown))}};
    }
    return description;
}

/// One replacement (3.57) for each run of changed lines.
void add_replacements(const PatchHunk& hunk, Json& replacements) {
    unsigned line = hunk.location.line;
    char last = ' ';
    for (const std::string_view each : words(hunk.text, "\n")) {
        const char mark = each.front();
        if (mark == '\\') { // "No newline at end of file"
            if (last == '+') {
                replacements.back()["insertedContent"]["text"].get_ref<std::string&>().pop_back();
            }
            continue;
        }
        if (mark != ' ' && last == ' ') {
            replacements.push_back(
                {{"deletedRegion",
                  {{"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 1}}},
                 {"insertedContent", {{"text", ""}}}});
        }
        line += mark == '+' ? 0 : 1;
        if (mark == '-') {
            replacements.back()["deletedRegion"]["endLine"] = line;
        } else if (mark == '+') {
            replacements.back()["insertedContent"]["text"]
                .get_ref<std::string&>()
                .append(each.substr(1))
                .append("\n");
        }
        last = mark;
    }
}

class SarifRun {
public:
    explicit SarifRun(const std::string& base) : base_(base) {}

    /// `document` is the saved file that holds the finding, if that is known.
    void add(const Finding& finding, const std::string& document) {
        std::string text = finding.message;
        if (!finding.fix.empty()) {
            text += fmt::format("{} Fix: {}", text.ends_with('.') ? "" : ".", finding.fix);
        }
        Json& result = add_result(finding.rule, to_string(finding.severity), text, finding.id);
        if (finding.location) {
            result["locations"].push_back(place(*finding.location));
        }
        for (const Evidence& evidence : evidence_with_corrections(finding)) {
            if (!evidence.location || evidence.location == finding.location) {
                continue;
            }
            // Where no table is known to be at fault, the first entry stands for the finding.
            Json& list = result[result.contains("locations") ? "relatedLocations" : "locations"];
            Json related = place(*evidence.location);
            related["id"] = list.size();
            related["message"] = message(evidence.text);
            if (list.size() < most_related) {
                list.push_back(std::move(related));
            }
        }
        // GitHub rejects a result without a place, and a typed command has none.
        if (!result.contains("locations") && !document.empty()) {
            result["locations"].push_back(place({document}));
        }
        if (!finding.patch.empty()) {
            result["fixes"].push_back(fix_of(finding));
        }
        result["properties"] = {{"cpus", to_strings(finding.cpus)}, {"events", finding.events}};
    }

    void add_failure(const SavedResult& saved, const Check& check) {
        const std::string title = fmt::format("{} on {}", title_of(check), saved.label());
        const std::string_view rule = to_string(check.experiment);
        Json& result =
            add_result(std::string(rule), "error", fmt::format("{}: {}", title, check.reason),
                       finding_id(rule, title));
        Location where{saved.file};
        for (const Claim& claim : check.claims) {
            if (where.line == 0 && claim.location && claim.location->line != 0) {
                where = *claim.location;
            }
        }
        result["locations"].push_back(place(where));
    }

    void notify(const char* level, std::string_view text) {
        notifications_.push_back({{"level", level}, {"message", message(text)}});
    }

    Json finish(bool read_everything) {
        Json run;
        run["tool"]["driver"] = {
            {"name", "evcheck"}, {"version", evcheck_version()}, {"rules", std::move(rules_)}};
        run["invocations"].push_back({{"executionSuccessful", read_everything},
                                      {"toolExecutionNotifications", std::move(notifications_)}});
        run["results"] = std::move(results_);
        return run;
    }

private:
    static constexpr std::size_t most_related = 20;

    Json fix_of(const Finding& finding) const {
        std::map<std::string, Json> by_file;
        for (const PatchHunk& hunk : finding.patch) {
            add_replacements(hunk, by_file[hunk.location.file]);
        }
        Json fix{{"description", message(finding.fix.empty() ? finding.headline : finding.fix)}};
        for (auto& [file, replacements] : by_file) {
            fix["artifactChanges"].push_back({{"artifactLocation", {{"uri", uri_of(file)}}},
                                              {"replacements", std::move(replacements)}});
        }
        return fix;
    }

    Json& add_result(const std::string& rule, std::string_view level, std::string_view text,
                     const std::string& id) {
        const auto [entry, is_new] = rule_indexes_.try_emplace(rule, rules_.size());
        if (is_new) {
            rules_.push_back(describe_rule(rule));
        }
        Json& result = results_.emplace_back();
        result["ruleId"] = one_line(rule);
        result["ruleIndex"] = entry->second;
        result["level"] = level;
        result["message"] = message(text);
        result["partialFingerprints"]["evcheckId/v1"] = id;
        return result;
    }

    std::string uri_of(const std::string& file) const {
        std::filesystem::path path = std::filesystem::path(file).lexically_normal();
        const std::filesystem::path inside = path.lexically_relative(base_);
        if (!inside.empty() && *inside.begin() != "..") {
            path = inside;
        }
        std::string uri = path.is_absolute() ? "file://" : "";
        for (const char c : path.string()) {
            uri += is_alnum(c) || contains("/-._~", {&c, 1})
                       ? std::string(1, c)
                       : fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
        return uri;
    }

    Json place(const Location& location) const {
        Json place;
        place["physicalLocation"]["artifactLocation"]["uri"] = uri_of(location.file);
        // GitHub requires a line; the first stands for a whole file.
        place["physicalLocation"]["region"]["startLine"] = std::max(location.line, 1U);
        return place;
    }

    std::filesystem::path base_;
    std::map<std::string, std::size_t> rule_indexes_;
    Json rules_ = Json::array();
    Json results_ = Json::array();
    Json notifications_ = Json::array();
};

} // namespace

std::string render_sarif(const ReportInputs& inputs, const Matrix& matrix,
                         const std::string& base) {
    constexpr std::size_t most_results = 25'000;
    SarifRun run(base);
    std::size_t results = 0;
    for (const Finding& finding : inputs.findings) {
        if (++results <= most_results) {
            const auto document = inputs.document_of_finding.find(finding.id);
            run.add(finding, document == inputs.document_of_finding.end() ? "" : document->second);
        }
    }
    std::map<Verdict, std::size_t> undecided;
    for (const auto& [result, checks] : matrix.current) {
        for (const Check* check : checks) {
            if (check->verdict == Verdict::fail && ++results <= most_results) {
                run.add_failure(*result, *check);
            } else if (check->verdict != Verdict::fail && check->verdict != Verdict::pass) {
                ++undecided[check->verdict];
            }
        }
    }
    if (results > most_results) {
        run.notify(
            "warning",
            fmt::format("This file has the first {} of {} results, because GitHub takes no more.",
                        most_results, results));
    }
    for (const auto& [verdict, count] : undecided) {
        run.notify("warning", fmt::format("{} {} {}.", counted(count, "check"),
                                          count == 1 ? "was" : "were", to_string(verdict)));
    }
    for (const UndecidedHosts& item : matrix.undecided) {
        run.notify("warning", fmt::format("No hardware event passed or failed on {} ({}): {}",
                                          first_few(item.hosts, 20), item.state, item.reason));
    }
    for (const DamagedFile& file : inputs.damaged) {
        run.notify("error", file.message);
    }
    Json log;
    log["$schema"] = "https://json.schemastore.org/sarif-2.1.0.json";
    log["version"] = "2.1.0";
    log["runs"].push_back(run.finish(inputs.damaged.empty()));
    return dump_json(log);
}

} // namespace evcheck
