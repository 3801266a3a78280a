#include "results/lint_output.hpp"

#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"

#include <nlohmann/json.hpp>

namespace evcheck {
namespace {

Json coverage_to_json(const SourceCoverage& coverage) {
    Json object = Json::object();
    object["source"] = std::string(to_string(coverage.source));
    object["tables"] = coverage.tables;
    object["entries"] = coverage.entries;
    object["with_second_source"] = coverage.with_second_source;
    object["with_relatives_only"] = coverage.with_relatives_only;
    return object;
}

Json item_to_json(const std::optional<TableItem>& item) {
    Json object;
    if (item) {
        object["name"] = item->name;
        object["config"] = hex(item->raw.config);
        object["config1"] = hex(item->raw.config1);
        object["settings"] = item->settings;
        object["location"] = to_string(item->location);
    }
    return object;
}

Json change_to_json(const TableChange& change) {
    const TableItem& item = change.after ? *change.after : *change.before;
    Json object = Json::object();
    object["change"] = std::string(change.kind());
    object["name"] = item.name;
    object["pmu"] = item.pmu;
    object["cpus"] = to_strings(change.cpus);
    object["old"] = item_to_json(change.before);
    object["new"] = item_to_json(change.after);
    return object;
}

} // namespace

std::string lint_json(const LintResult& result, const std::optional<BaselineTally>& baseline,
                      const Database& database) {
    Json summary = Json::object();
    Json& sources = summary["sources"] = Json::array();
    for (const SourceCoverage& coverage : result.coverage) {
        sources.push_back(coverage_to_json(coverage));
    }
    summary["single_source_cpus"] = to_strings(result.single_source_cpus);
    if (baseline) {
        summary["in_baseline"] = baseline->known;
        summary["resolved"] = baseline->resolved;
    }
    Json document = new_document("lint");
    document["summary"] = std::move(summary);
    document["tables"] = tables_to_json(database);
    document["findings"] = findings_to_json(result.findings);
    return dump_json(document);
}

std::string diff_json(const DiffResult& result, const Database& database) {
    Json changes = Json::array();
    for (const TableChange& change : result.tables.changes) {
        changes.push_back(change_to_json(change));
    }
    Json document = new_document("diff");
    document["tables"] = tables_to_json(database);
    document["changes"] = std::move(changes);
    document["findings"] = findings_to_json(result.brought);
    document["resolved"] = findings_to_json(result.resolved);
    return dump_json(document);
}

} // namespace evcheck
