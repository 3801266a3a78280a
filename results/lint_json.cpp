#include "results/lint_output.hpp"

#include "results/finding_json.hpp"
#include "results/json_mapping.hpp"

namespace evcheck {
namespace result_fields {

void fields(Writer& io, const SourceCoverage& coverage) {
    io.required("source", coverage.source);
    io.required("tables", coverage.tables);
    io.required("entries", coverage.entries);
    io.required("with_second_source", coverage.with_second_source);
    io.required("with_relatives_only", coverage.with_relatives_only);
}

void fields(Writer& io, const TableItem& item) {
    io.required("name", item.name);
    fields(io, item.raw);
    io.required("settings", item.settings);
    io.required("location", to_string(item.location));
}

void fields(Writer& io, const TableChange& change) {
    const TableItem& item = change.after ? *change.after : *change.before;
    io.required("change", std::string(change.kind()));
    io.required("name", item.name);
    io.required("pmu", item.pmu);
    io.required("cpus", change.cpus);
    io.nullable("old", change.before);
    io.nullable("new", change.after);
}

} // namespace result_fields

std::string lint_json(const LintResult& result, const std::optional<BaselineTally>& baseline,
                      const Database& database) {
    Json summary = Json::object();
    result_fields::Writer(summary).required("sources", result.coverage);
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
    Json document = new_document("diff");
    document["tables"] = tables_to_json(database);
    result_fields::Writer(document).required("changes", result.tables.changes);
    document["findings"] = findings_to_json(result.brought);
    document["resolved"] = findings_to_json(result.resolved);
    return dump_json(document);
}

} // namespace evcheck
