// The page is data/page/page.html with its style, script and data put in. The script builds
// everything from the data as text nodes, so nothing here writes markup.
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "results/embedded.hpp"
#include "results/report/formats.hpp"
#include "results/report/measured_claims.hpp"
#include "results/report/page/local_folders.hpp"
#include "results/report/page/page_data.hpp"

#include <nlohmann/json.hpp>

namespace evcheck {
namespace {

page::FindingsOfChecks findings_of_checks(const ReportInputs& inputs) {
    page::FindingsOfChecks joined;
    if (inputs.findings.empty() || inputs.results.empty()) {
        return joined;
    }
    const MeasuredClaims claims(inputs);
    for (std::size_t place = 0; place < inputs.findings.size(); ++place) {
        for (const Measurement& measurement : claims.bearing_on(inputs.findings[place])) {
            joined[measurement.check].push_back(place);
        }
    }
    return joined;
}

page::LocalFolders local_folders_of(const ReportInputs& inputs, const Matrix& matrix) {
    page::LocalFolders folders;
    std::string_view last;
    const auto add = [&](const std::optional<Location>& location) {
        if (location && location->file != last) {
            last = location->file;
            folders.add_folders_of(last);
        }
    };
    for (const Finding& finding : inputs.findings) {
        add(finding.location);
        for (const Evidence& item : finding.evidence) {
            add(item.location);
        }
    }
    for (const auto& [result, checks] : matrix.current) {
        folders.add_folders_of(result->file);
        for (const Check* check : checks) {
            if (check->verdict != Verdict::pass && !check->claims.empty()) {
                add(check->claims.front().location);
            }
        }
    }
    for (const NodeAttempt& attempt : inputs.attempts) {
        folders.add_folders_of(attempt.file);
    }
    for (const DamagedFile& file : inputs.damaged) {
        folders.add_folders_of(file.file);
    }
    return folders;
}

/// In a fleet's results, the folder that is named after the host tells equal file names apart.
Json damaged_json(const ReportInputs& inputs) {
    std::set<std::string_view> hosts;
    for (const NodeAttempt& attempt : inputs.attempts) {
        hosts.insert(attempt.host);
    }
    Json list = Json::array();
    for (const DamagedFile& file : inputs.damaged) {
        const std::vector<std::string_view> parts = words(file.file, "/");
        const bool names_host = parts.size() > 1 && hosts.contains(parts[parts.size() - 2]);
        list.push_back(names_host ? std::string(parts[parts.size() - 2]) + ": " + file.message
                                  : file.message);
    }
    return list;
}

void remove_folders(const page::LocalFolders& folders, Json& data) {
    std::vector<Json*> pending{&data};
    while (!pending.empty()) {
        Json& value = *pending.back();
        pending.pop_back();
        if (auto* text = value.get_ptr<std::string*>(); text != nullptr && contains(*text, "/")) {
            *text = folders.removed_from(*text);
        } else if (value.is_structured()) {
            for (auto item = value.begin(); item != value.end(); ++item) {
                // These hold the projects' own paths, and a patch must stay as it is to apply.
                if (value.is_array() || (item.key() != "patch" && item.key() != "place")) {
                    pending.push_back(&*item);
                }
            }
        }
    }
}

std::string page_script() {
    std::string script;
    for (const results_data::File& file : results_data::files()) {
        if (file.name.ends_with(".js")) {
            script += file.text;
        }
    }
    return script;
}

} // namespace

std::string render_html(const ReportInputs& inputs, const Matrix& matrix) {
    Json data{{"version", evcheck_version()},
              {"files", inputs.files_read},
              {"linted", inputs.finding_documents > 0},
              {"damaged", damaged_json(inputs)}};
    page::add_hosts(matrix, findings_of_checks(inputs), data);
    page::add_findings(inputs.findings, data);
    remove_folders(local_folders_of(inputs, matrix), data);
    page::add_cpu_names(data);

    // Without a '<', nothing in the data can end its script element.
    const std::string json =
        replace_all(data.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
    std::string text = replace_all(results_data::text("page/page.html"), "@STYLE@",
                                   results_data::text("page/page.css"));
    text = replace_all(text, "@SCRIPT@", page_script());
    return replace_all(text, "@DATA@", json);
}

} // namespace evcheck
