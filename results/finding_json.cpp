#include "results/finding_json.hpp"

#include "eventdb/database.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace evcheck {
namespace {

void put_unless_empty(Json& object, const char* key, const std::string& value) {
    if (!value.empty()) {
        object[key] = value;
    }
}

void put_location(Json& object, const std::optional<Location>& location) {
    if (location) {
        object["location"] = to_string(*location);
        object["file"] = location->file;
        if (location->line != 0) {
            object["line"] = location->line;
        }
    }
}

Json evidence_to_json(const Evidence& evidence) {
    Json object = Json::object();
    object["source"] = evidence.source;
    put_unless_empty(object, "text", evidence.text);
    put_unless_empty(object, "table", evidence.table);
    put_unless_empty(object, "version", evidence.version);
    put_unless_empty(object, "event", evidence.event);
    put_unless_empty(object, "pmu", evidence.pmu);
    if (evidence.raw) {
        object["config"] = hex(evidence.raw->config);
        object["config1"] = hex(evidence.raw->config1);
        if (evidence.raw->config2 != 0) {
            object["config2"] = hex(evidence.raw->config2);
        }
    }
    put_location(object, evidence.location);
    put_unless_empty(object, "request", evidence.request);
    for (const std::uint64_t code : evidence.codes) {
        object["codes"].push_back(hex(code));
    }
    return object;
}

Json picture_to_json(const BitPicture& picture) {
    Json object = Json::object();
    object["register"] = picture.register_name;
    object["bits"] = picture.bits;
    object["disputed"] = picture.disputed;
    Json& rows = object["rows"] = Json::array();
    for (const BitPicture::Row& row : picture.rows) {
        Json& item = rows.emplace_back(Json::object());
        item["source"] = row.source;
        item["labels"] = row.labels;
    }
    return object;
}

/// Reads one object's values, and says whose they are when one is wrong.
class Fields {
public:
    Fields(const Json& object, const std::string& file, std::string subject)
        : object_(object), file_(file), subject_(std::move(subject)) {
        if (!object.is_object()) {
            throw FileError({file_}, subject_ + " is not a JSON object");
        }
    }

    [[noreturn]] void refuse(const char* key, std::string_view cause) const {
        throw FileError({file_}, fmt::format("\"{}\" of {} {}", key, subject_, cause));
    }

    const Json* find(const char* key) const {
        const auto found = object_.find(key);
        return found == object_.end() || found->is_null() ? nullptr : &*found;
    }

    Fields child(const Json& object, std::string_view what) const {
        return {object, file_, fmt::format("{} of {}", what, subject_)};
    }

    std::string text(const char* key) const {
        const Json* value = find(key);
        return value == nullptr ? "" : as_text(key, *value);
    }

    std::string required_text(const char* key) const {
        if (find(key) == nullptr) {
            refuse(key, "is missing");
        }
        return text(key);
    }

    std::uint64_t number(const char* key) const {
        const Json* value = find(key);
        return value == nullptr ? 0 : as_number(key, *value);
    }

    std::vector<const Json*> items(const char* key) const {
        std::vector<const Json*> result;
        if (const Json* list = find(key)) {
            if (!list->is_array()) {
                refuse(key, "is not a list");
            }
            for (const Json& item : *list) {
                result.push_back(&item);
            }
        }
        return result;
    }

    std::vector<std::string> texts(const char* key) const {
        std::vector<std::string> result;
        for (const Json* item : items(key)) {
            result.push_back(as_text(key, *item));
        }
        return result;
    }

    template <typename Number>
    std::vector<Number> numbers(const char* key) const {
        std::vector<Number> result;
        for (const Json* item : items(key)) {
            result.push_back(static_cast<Number>(as_number(key, *item)));
        }
        return result;
    }

private:
    std::string as_text(const char* key, const Json& value) const {
        if (!value.is_string()) {
            refuse(key, "is not text");
        }
        return value.get<std::string>();
    }

    std::uint64_t as_number(const char* key, const Json& value) const {
        if (value.is_number_unsigned()) {
            return value.get<std::uint64_t>();
        }
        const auto parsed =
            value.is_string() ? parse_number(value.get<std::string>()) : std::nullopt;
        if (!parsed) {
            refuse(key, "is not a number");
        }
        return *parsed;
    }

    const Json& object_;
    const std::string& file_;
    std::string subject_;
};

std::optional<Location> read_location(const Fields& fields) {
    if (fields.find("file") != nullptr) {
        return Location{fields.text("file"), static_cast<unsigned>(fields.number("line"))};
    }
    if (fields.find("location") == nullptr) {
        return std::nullopt;
    }
    const std::string text = fields.text("location");
    const std::size_t colon = text.rfind(':');
    const auto line =
        colon == std::string::npos ? std::nullopt : parse_number(text.substr(colon + 1));
    return line ? Location{text.substr(0, colon), static_cast<unsigned>(*line)} : Location{text};
}

Evidence read_evidence(const Fields& fields) {
    Evidence evidence;
    evidence.source = fields.text("source");
    evidence.text = fields.text("text");
    evidence.table = fields.text("table");
    evidence.version = fields.text("version");
    evidence.event = fields.text("event");
    evidence.pmu = fields.text("pmu");
    if (fields.find("config") != nullptr) {
        evidence.raw = {fields.number("config"), fields.number("config1"),
                        fields.number("config2")};
    }
    evidence.location = read_location(fields);
    evidence.request = fields.text("request");
    evidence.codes = fields.numbers<std::uint64_t>("codes");
    return evidence;
}

BitPicture read_picture(const Fields& fields) {
    BitPicture picture;
    picture.register_name = fields.text("register");
    picture.bits = fields.numbers<unsigned>("bits");
    picture.disputed = fields.numbers<unsigned>("disputed");
    for (const Json* item : fields.items("rows")) {
        const Fields row = fields.child(*item, "a row");
        picture.rows.push_back({row.text("source"), row.texts("labels")});
        if (picture.rows.back().labels.size() != picture.bits.size()) {
            row.refuse("labels", "does not have one label for each bit");
        }
    }
    return picture;
}

Finding read_finding(const Fields& fields) {
    Finding finding;
    finding.id = fields.required_text("id");
    finding.rule = fields.required_text("rule");
    const auto severity = parse_severity(fields.required_text("severity"));
    if (!severity) {
        fields.refuse("severity", "is none of error, warning and note");
    }
    finding.severity = *severity;
    if (fields.find("source") != nullptr) {
        finding.source = parse_source(fields.text("source"));
        if (!finding.source) {
            fields.refuse("source", "names no known source");
        }
    }
    for (const std::string& name : fields.texts("cpus")) {
        const auto cpu = parse_cpu_id(name);
        if (!cpu) {
            fields.refuse("cpus", fmt::format("holds '{}', which is no CPU id", printable(name)));
        }
        finding.cpus.push_back(*cpu);
    }
    finding.events = fields.texts("events");
    finding.message = fields.required_text("message");
    for (const Json* item : fields.items("evidence")) {
        finding.evidence.push_back(read_evidence(fields.child(*item, "the evidence")));
    }
    finding.location = read_location(fields);
    finding.found = fields.text("found");
    finding.expected = fields.text("expected");
    finding.fix = fields.text("fix");
    if (const Json* picture = fields.find("picture")) {
        finding.picture = read_picture(fields.child(*picture, "the picture"));
    }
    return finding;
}

} // namespace

Json finding_to_json(const Finding& finding) {
    Json object = Json::object();
    object["id"] = finding.id;
    object["rule"] = finding.rule;
    object["severity"] = std::string(to_string(finding.severity));
    object["source"] = finding.source ? Json(std::string(to_string(*finding.source))) : Json();
    object["cpus"] = to_strings(finding.cpus);
    object["events"] = finding.events;
    object["message"] = finding.message;
    put_location(object, finding.location);
    put_unless_empty(object, "found", finding.found);
    put_unless_empty(object, "expected", finding.expected);
    put_unless_empty(object, "fix", finding.fix);
    Json& evidence = object["evidence"] = Json::array();
    for (const Evidence& item : finding.evidence) {
        evidence.push_back(evidence_to_json(item));
    }
    if (finding.picture) {
        object["picture"] = picture_to_json(*finding.picture);
    }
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
    for (const Json* item : Fields(document, file, "the document").items("findings")) {
        findings.push_back(
            read_finding({*item, file, fmt::format("finding {}", findings.size() + 1)}));
    }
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
