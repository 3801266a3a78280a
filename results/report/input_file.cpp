#include "results/report/input_file.hpp"

#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

namespace evcheck {
namespace {

bool is_raw_data(std::string_view key) {
    return key == "counts" || key == "runs" || key == "trials" || key == "totals";
}

/// The document with its raw counts emptied. They are most of a result, no report shows them, and
/// simdjson passes over them many times faster than they would load. Nothing for a file that is not
/// plain, valid JSON: the usual parser knows what to say about that.
std::optional<TextFile> without_raw_data(const TextFile& file) {
    simdjson::dom::parser parser;
    simdjson::dom::object document;
    if (!contains(file.text, "\"checks\"") ||
        parser.allocate(file.text.size(), max_nesting) != simdjson::SUCCESS ||
        parser.parse(file.text).get(document) != simdjson::SUCCESS) {
        return std::nullopt;
    }
    TextFile slim{file.name, "{"};
    for (const auto [key, value] : document) {
        slim.text +=
            fmt::format("{}{}:{}", slim.text.size() > 1 ? "," : "", Json(key).dump(),
                        is_raw_data(key) && value.is_array() ? "[]" : simdjson::minify(value));
    }
    slim.text += '}';
    return slim;
}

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
    }
    if (command == "explain" || command == "decode") {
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
            const std::optional<TextFile> slim = without_raw_data(file);
            ReportInputs inputs{.files_read = 1};
            if (add_document(parse_document(slim ? *slim : file), file.name, inputs)) {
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
