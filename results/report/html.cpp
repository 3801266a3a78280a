// The page is data/report.html with its style, script and data put in. The script builds everything
// from the data as text nodes, so nothing here writes markup.
#include "eventdb/cpu_models.hpp"
#include "eventdb/pmu.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "results/embedded.hpp"
#include "results/finding_json.hpp"
#include "results/finding_text.hpp"
#include "results/json_mapping.hpp"
#include "results/report/formats.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

/// The matrix covers every result; this many also have each of their checks on the page.
constexpr std::size_t most_detailed_results = 200;

std::string key_of(Standing standing) {
    return standing == Standing::partial ? "partial" : to_lower(to_string(standing));
}

Json hosts_json(const HostsByStanding& hosts) {
    Json list = Json::array();
    for (const auto& [standing, names] : hosts) {
        list.push_back({{"outcome", key_of(standing)}, {"hosts", names}});
    }
    return list;
}

Json matrix_json(const Matrix& matrix) {
    Json json;
    for (const char* key : {"experiments", "rows", "disagreements", "changes", "undecided"}) {
        json[key] = Json::array();
    }
    for (const Experiment experiment : matrix.experiments) {
        json["experiments"].push_back(
            {{"name", to_string(experiment)}, {"hardware", tests_hardware_event(experiment)}});
    }
    for (const MatrixRow& row : matrix.rows) {
        Json cells = Json::array();
        for (const HostsByStanding& cell : row.cells) {
            cells.push_back(hosts_json(cell));
        }
        json["rows"].push_back(
            {{"model", row.model}, {"hosts", row.hosts}, {"cells", std::move(cells)}});
    }
    for (const Disagreement& item : matrix.disagreements) {
        json["disagreements"].push_back({{"model", item.model},
                                         {"subject", item.subject},
                                         {"sides", hosts_json(item.sides)},
                                         {"difference", item.difference}});
    }
    for (const VerdictChange& item : matrix.changes) {
        json["changes"].push_back({{"model", item.model},
                                   {"subject", item.subject},
                                   {"before", key_of(item.before)},
                                   {"after", key_of(item.after)},
                                   {"cause", item.cause},
                                   {"hosts", item.hosts}});
    }
    for (const UndecidedHosts& item : matrix.undecided) {
        json["undecided"].push_back({{"model", item.model},
                                     {"state", item.state},
                                     {"reason", item.reason},
                                     {"hosts", item.hosts}});
    }
    return json;
}

Json check_json(const Check& check) {
    Json json = Json::object();
    result_fields::Writer writer(json);
    fields(writer, check);
    json.erase("claims"); // they name local files
    if (check.raw && check.raw->config1 == 0) {
        json.erase("config1");
    }
    return json;
}

enum class Interest { failed, measured, nothing_measured };

Interest interest_of(const CurrentResult& current) {
    Interest interest = Interest::nothing_measured;
    for (const Check* check : current.checks) {
        if (check->verdict == Verdict::fail) {
            return Interest::failed;
        }
        if (check->verdict != Verdict::skipped && tests_hardware_event(check->experiment)) {
            interest = Interest::measured;
        }
    }
    return interest;
}

Json results_json(const Matrix& matrix) {
    std::multimap<Interest, const CurrentResult*> ranked;
    for (const CurrentResult& current : matrix.current) {
        ranked.emplace(interest_of(current), &current);
    }
    Json list = Json::array();
    for (const auto& [interest, current] : ranked) {
        if (list.size() == most_detailed_results) {
            break;
        }
        const SavedResult* result = current->result;
        Json checks = Json::array();
        for (const Check* check : current->checks) {
            checks.push_back(check_json(*check));
        }
        list.push_back({{"label", result->label()},
                        {"model", model_name(result->cpu)},
                        {"recording", result->host.empty()},
                        {"time", result->time},
                        {"kernel", result->kernel},
                        {"microcode", result->microcode},
                        {"tables", result->tables},
                        {"checks", std::move(checks)}});
    }
    return list;
}

/// The fields of config, for the register diagrams.
Json layout_json(const CpuId& cpu, const std::string& pmu) {
    Json fields = Json::array();
    for (const FormatField& field : builtin_pmu(cpu, pmu).fields) {
        if (field.word == ConfigWord::config) {
            fields.push_back({{"name", field.name}, {"mask", hex(field.mask)}});
        }
    }
    return fields;
}

void add_findings(const std::vector<Finding>& findings, Json& data) {
    Json list = Json::array();
    std::map<std::string, std::string> cpu_names;
    std::map<std::string, Json> layouts;
    for (Finding finding : findings) {
        finding.evidence = evidence_with_corrections(finding);
        Json& item = list.emplace_back(finding_to_json(finding));
        item.erase("corrections");
        item.erase("headline");
        for (Json& evidence : item["evidence"]) {
            for (const char* unused : {"file", "line", "request", "codes", "faulty"}) {
                evidence.erase(unused);
            }
        }
        for (const CpuId& cpu : finding.cpus) {
            const CpuModel* model = find_model(cpu);
            cpu_names.try_emplace(to_string(cpu),
                                  model != nullptr ? std::string(model->name()) : to_string(cpu));
        }
        if (!finding.cpus.empty() && !finding.evidence.empty() && finding.evidence.front().raw) {
            const std::string& pmu = finding.evidence.front().pmu;
            const std::string key = to_string(finding.cpus.front()) + pmu;
            layouts.try_emplace(key, layout_json(finding.cpus.front(), pmu));
            item["layout"] = key;
        }
    }
    data["findings"] = std::move(list);
    data["cpuNames"] = cpu_names;
    data["layouts"] = layouts;
}

} // namespace

std::string render_html(const ReportInputs& inputs, const Matrix& matrix) {
    Json data;
    data["version"] = evcheck_version();
    data["files"] = inputs.files_read;
    data["damaged"] = Json::array();
    for (const DamagedFile& file : inputs.damaged) {
        data["damaged"].push_back(file.message);
    }
    data["matrix"] = matrix_json(matrix);
    data["resultCount"] = matrix.current.size();
    data["results"] = results_json(matrix);
    data["linted"] = inputs.finding_documents > 0;
    add_findings(inputs.findings, data);

    // Without a '<', nothing in the data can end its script element.
    const std::string json =
        replace_all(data.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
    std::string script;
    for (const char* file : {"report-dom.js", "report-matrix.js", "report-runs.js",
                             "report-findings.js", "report-main.js"}) {
        script += results_data::text(file);
    }
    std::string page =
        replace_all(results_data::text("report.html"), "@STYLE@", results_data::text("report.css"));
    page = replace_all(page, "@SCRIPT@", script);
    return replace_all(page, "@DATA@", json);
}

} // namespace evcheck
