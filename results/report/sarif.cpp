// SARIF 2.1.0. Section numbers are those of the OASIS standard.
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "results/finding_text.hpp"
#include "results/report/formats.hpp"
#include "results/report/markup.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace evcheck {
namespace {

/// Even plain text has placeholders in braces (3.11.5) and links in brackets (3.11.6).
Json message(std::string_view text) {
    std::string escaped;
    for (const char c : one_line(text)) {
        if (c == '{' || c == '}') {
            escaped += c;
        } else if (c == '[' || c == ']' || c == '\\') {
            escaped += '\\';
        }
        escaped += c;
    }
    return {{"text", escaped}};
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

    void add(const Finding& finding) {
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
            Json& description = rules_.emplace_back();
            description["id"] = one_line(rule);
            // GitHub's code scanning requires all three texts.
            const std::string_view known = rule_info(rule).summary;
            const std::string summary =
                known.empty() ? fmt::format("The check {} failed", rule) : std::string(known);
            description["shortDescription"] = message(summary);
            description["fullDescription"] = message(summary + '.');
            description["help"] =
                message(fmt::format("{}. evcheck's manual describes {} in {}.", summary, rule,
                                    known.empty() ? "conformance.md" : "rules.md or explain.md"));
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
        if (location.line != 0) {
            place["physicalLocation"]["region"]["startLine"] = location.line;
        }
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
    SarifRun run(base);
    for (const Finding& finding : inputs.findings) {
        run.add(finding);
    }
    std::map<Verdict, std::size_t> undecided;
    for (const auto& [result, checks] : matrix.current) {
        for (const Check* check : checks) {
            if (check->verdict == Verdict::fail) {
                run.add_failure(*result, *check);
            } else if (check->verdict != Verdict::pass) {
                ++undecided[check->verdict];
            }
        }
    }
    for (const auto& [verdict, count] : undecided) {
        run.notify("warning", fmt::format("{}: {}", to_string(verdict), counted(count, "check")));
    }
    for (const UndecidedHosts& item : matrix.undecided) {
        run.notify("warning", fmt::format("No hardware verdict for {} ({}): {}",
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
