#include "results/report/input_file.hpp"

#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"
#include "results/report/quick_read.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace evcheck {
namespace {

std::string text_at(const Json& document, const char* key) {
    const auto found = document.find(key);
    return found != document.end() && found->is_string() ? found->get<std::string>() : "";
}

NodeAttempt read_attempt(const Json& document, const std::string& file) {
    NodeAttempt attempt{file,
                        text_at(document, "host"),
                        text_at(document, "feature"),
                        text_at(document, "state"),
                        text_at(document, "reason"),
                        text_at(document, "time")};
    if (attempt.host.empty() || attempt.state.empty()) {
        throw FileError({file}, R"(a node's record needs "host" and "state")");
    }
    return attempt;
}

/// False if the document holds nothing to report.
bool add_document(const Json& document, const std::string& file, ReportInputs& inputs) {
    const std::string command = text_at(document, "command");
    if (command == "baseline") {
        return false; // its findings are accepted, and stripped of their evidence
    }
    if (command == "fleet") {
        inputs.attempts.push_back(read_attempt(document, file));
        return true;
    }
    const bool has_findings = document.contains("findings");
    if (has_findings) {
        inputs.findings = findings_from_document(document, file);
        inputs.finding_documents = 1;
        for (const Finding& finding : inputs.findings) {
            inputs.document_of_finding[finding.id] = file;
        }
    }
    if (command == "explain" || command == "decode" || command == "judge") {
        for (const Finding& finding : inputs.findings) {
            inputs.command_line_ids.insert(finding.id);
        }
    }
    inputs.results = read_saved_results(document, file);
    return has_findings || !inputs.results.empty();
}

bool opens_like_a_document(const TextFile& file) {
    const std::size_t start = find_json_start(file.text);
    return start != std::string::npos && file.text[start] == '{' &&
           contains(std::string_view(file.text).substr(start), "\"format\"") &&
           !contains(std::string_view(file.text).substr(0, start), "<html");
}

} // namespace

ReportInputs read_input_file(const InputPath& input) {
    // Whatever is called .json must be readable, or a result that was cut short would go unnoticed.
    bool must_be_readable = !input.was_found || to_lower(input.path).ends_with(".json");
    try {
        const TextFile file = read_text_file(input.path);
        must_be_readable = must_be_readable || opens_like_a_document(file);
        if (must_be_readable) {
            ReportInputs inputs{.files_read = 1};
            std::variant<SavedResult, Json> content = read_for_report(file);
            if (auto* result = std::get_if<SavedResult>(&content)) {
                inputs.results.push_back(std::move(*result));
                return inputs;
            }
            if (add_document(std::get<Json>(content), file.name, inputs)) {
                return inputs;
            }
        }
        if (!input.was_found) {
            throw FileError({file.name}, "holds nothing to report; save the output of 'evcheck "
                                         "lint', 'run' or 'judge' with --json");
        }
    } catch (const FileError& error) {
        if (must_be_readable) {
            return {.damaged = {{input.path, error.what()}}};
        }
    } catch (const std::exception& error) {
        return {.damaged = {{input.path, fmt::format("{}: {}", input.path, error.what())}}};
    }
    return {.files_passed_over = 1};
}

} // namespace evcheck
