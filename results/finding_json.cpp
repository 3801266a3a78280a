#include "results/finding_json.hpp"

#include "eventdb/database.hpp"
#include "results/json_mapping.hpp"
#include "validator/rule_list.hpp"

namespace evcheck {
namespace result_fields {

void read_enum(Reader& reader, Severity& value) {
    reader.read_word(value, parse_severity, "error, warning or note");
}

void read_enum(Reader& reader, Source& value) {
    reader.read_word(value, parse_source, "a source that this evcheck knows");
}

void read_enum(Reader& reader, Aspect& value) {
    reader.read_word(value, parse_aspect, "an aspect that this evcheck knows");
}

void read_enum(Reader& reader, Field& value) {
    reader.read_word(value, parse_field, "a field that this evcheck knows");
}

/// A place is written twice: whole for people, and as "file" and "line".
void place(Writer& io, const std::optional<Location>& location) {
    io.optional("location", location ? to_string(*location) : "");
    io.flattened("file", location);
}

void place(Reader& io, std::optional<Location>& location) {
    io.flattened("file", location);
    if (!location && io.has("location")) {
        std::string text;
        io.required("location", text);
        const std::size_t colon = text.rfind(':');
        const auto line =
            colon == std::string::npos ? std::nullopt : parse_number(text.substr(colon + 1));
        location =
            line ? Location{text.substr(0, colon), static_cast<unsigned>(*line)} : Location{text};
    }
}

void entry_config(Writer& io, const std::optional<RawConfig>& raw) {
    io.flattened("config", raw);
}

/// Unlike a measurement, evidence is still of use without its config1.
void entry_config(Reader& io, std::optional<RawConfig>& raw) {
    if (io.has("config")) {
        io.required("config", Hex{raw.emplace().config});
        io.optional("config1", Hex{raw->config1});
        io.optional("config2", Hex{raw->config2});
    }
}

void fields(auto& io, MaybeConst<Evidence> auto& evidence) {
    io.nullable("source", evidence.source);
    io.optional("text", evidence.text);
    io.optional("table", evidence.table);
    io.optional("version", evidence.version);
    io.optional("event", evidence.event);
    io.optional("pmu", evidence.pmu);
    entry_config(io, evidence.raw);
    place(io, evidence.location);
    io.optional("request", evidence.request);
    io.optional("codes", Hex{evidence.codes});
    io.optional("faulty", evidence.is_faulty);
}

void fields(auto& io, MaybeConst<Correction> auto& correction) {
    io.required("event", correction.event);
    if constexpr (std::is_const_v<std::remove_reference_t<decltype(correction)>>) {
        io.required("field", std::string(key_of(correction.field)));
    } else {
        io.required("field", correction.field);
    }
    io.required("old", Hex{correction.old_value});
    io.required("new", Hex{correction.new_value});
    io.flattened("file", correction.location);
    io.optional("table", correction.table);
    io.optional("pmu", correction.pmu);
    io.nullable("cpus", correction.cpus);
}

void fields(auto& io, MaybeConst<PatchHunk> auto& hunk) {
    fields(io, hunk.location);
    io.required("text", hunk.text);
}

void fields(auto& io, MaybeConst<TextEdit> auto& edit) {
    io.required("name", edit.name);
    io.required("file", edit.location.file);
    io.required("line", edit.location.line);
    io.required("old", edit.old_text);
    io.required("new", edit.new_text);
}

void fields(auto& io, MaybeConst<Reached> auto& reached) {
    io.required("source", reached.source);
    io.required("name", reached.name);
    io.nullable("cpus", reached.cpus);
}

void fields(auto& io, MaybeConst<BitPicture::Row> auto& row) {
    io.nullable("source", row.source);
    io.nullable("labels", row.labels);
}

void fields(auto& io, MaybeConst<BitPicture> auto& picture) {
    io.nullable("register", picture.register_name);
    io.nullable("bits", picture.bits);
    io.nullable("disputed", picture.disputed);
    io.nullable("rows", picture.rows);
}

void fields(auto& io, MaybeConst<Finding> auto& finding) {
    io.required("id", finding.id);
    io.required("rule", finding.rule);
    if constexpr (std::same_as<decltype(io), Reader&>) {
        finding.aspect = rule_info(finding.rule).aspect; // the first release saved none
    }
    io.required("severity", finding.severity);
    io.nullable("aspect", finding.aspect);
    io.nullable("source", finding.source);
    io.nullable("cpus", finding.cpus);
    io.nullable("events", finding.events);
    io.required("message", finding.message);
    io.optional("headline", finding.headline);
    place(io, finding.location);
    io.optional("found", finding.found);
    io.optional("expected", finding.expected);
    io.optional("fix", finding.fix);
    io.optional("corrections", finding.corrections);
    io.optional("patch", finding.patch);
    io.optional("unpatched", finding.unpatched);
    io.optional("edits", finding.edits);
    io.optional("reaches", finding.reaches);
    io.nullable("evidence", finding.evidence);
    io.optional("picture", finding.picture);
}

} // namespace result_fields

Json finding_to_json(const Finding& finding) {
    Json object = Json::object();
    result_fields::Writer writer(object);
    fields(writer, finding);
    return object;
}

Json findings_to_json(const std::vector<Finding>& findings) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
        list.push_back(finding_to_json(finding));
    }
    return list;
}

std::vector<Finding> findings_from_document(const Json& document, const std::string& file) {
    std::vector<Finding> findings;
    result_fields::Reader(document, file).optional("findings", findings);
    return findings;
}

Json tables_to_json(const Database& database) {
    Json list = Json::array();
    for (const auto& table : database.tables()) {
        Json& item = list.emplace_back(Json::object());
        item["source"] = std::string(to_string(table->source));
        item["name"] = table->name;
        item["version"] = table->version;
    }
    return list;
}

} // namespace evcheck
