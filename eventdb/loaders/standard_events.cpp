#include "eventdb/loaders/standard_events.hpp"

#include "eventdb/loaders/as_built.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/json_records.hpp"
#include "eventdb/loaders/record_events.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

namespace evcheck::loaders {
namespace {

std::vector<std::string> standard_files_for(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    std::vector<std::string> files;
    // A core's folder is MAKER/CORE, or MAKER/CORE/sys.
    fs::path folder = fs::path(path).parent_path();
    for (int level = 0; level < 3 && files.empty(); ++level) {
        folder = (folder / "..").lexically_normal();
        if (fs::exists(folder / "mapfile.csv", ignored) ||
            fs::exists(folder / "common-and-microarch.json", ignored)) {
            for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
                if (entry.path().extension() == ".json" && entry.is_regular_file(ignored)) {
                    files.push_back(entry.path().lexically_normal());
                }
            }
        }
    }
    std::ranges::sort(files);
    return files;
}

} // namespace

StandardMetrics read_standard_metrics(const std::string& path) {
    StandardMetrics metrics;
    for (const std::string& name : standard_files_for(path)) {
        const TextFile file = read_text_file(name);
        for (const Json& entry :
             contains(file.text, "MetricName") ? parse_json(file) : Json::array()) {
            if (!entry.contains("MetricName") || !entry["MetricName"].is_string()) {
                continue;
            }
            auto& fields = metrics[name_key(entry["MetricName"].get<std::string>())];
            for (const auto& field : entry.items()) {
                if (field.value().is_string()) {
                    fields[field.key()] = field.value().get<std::string>();
                }
            }
        }
    }
    return metrics;
}

StandardEvents read_standard_events(const LoadRequest& request, const std::string& path) {
    StandardEvents standard;
    for (const std::string& name : standard_files_for(path)) {
        const auto replaced = request.replaced_files.find(name);
        TextFile file = replaced == request.replaced_files.end()
                            ? read_text_file(name)
                            : decode_text(name, replaced->second);
        read_json_records(padded(file), NameFilter({}), [&](const Record& record) {
            const bool is_event = record.has(Field::event_name);
            const std::string own(record.text(is_event ? Field::event_name : Field::metric_name));
            const std::string_view code = record.text(Field::event_code);
            standard[name_key(own)] = {own,
                                       std::string(is_event && code.empty() ? "0" : code),
                                       std::string(record.text(Field::brief_description)),
                                       std::string(record.text(Field::public_description)),
                                       {name, record.line}};
        });
    }
    return standard;
}

void add_standard_record(TableBuilder& builder, const StandardEvents& standard, Record record) {
    const std::string_view name = record.text(Field::standard_event);
    const auto found = standard.find(name_key(name));
    if (found == standard.end()) {
        builder.count_entry(record.line);
        builder.report(ProblemKind::malformed, record.line, name,
                       "no file beside mapfile.csv defines this ArchStdEvent");
        return;
    }
    const StandardEntry& entry = found->second;
    if (entry.code.empty() || (!record.has(Field::event_name) && !builder.wants(entry.name))) {
        return;
    }
    // jevents.py lets every key of the entry's own stand, except those of the encoding.
    if (record.has(Field::event_code) &&
        parse_number(record.text(Field::event_code)) != parse_number(entry.code)) {
        builder.report(ProblemKind::orphaned, record.line, name,
                       fmt::format("perf ignores its EventCode, and takes {} from the ArchStdEvent",
                                   entry.code));
    }
    record.replace(Field::event_code, entry.code);
    for (const auto& [field, text] :
         {std::pair{Field::event_name, &entry.name},
          std::pair{Field::brief_description, &entry.brief_description},
          std::pair{Field::public_description, &entry.public_description}}) {
        if (record.text(field).empty()) {
            record.replace(field, *text);
        }
    }
    build_record(builder.table()).codes_elsewhere[record.line] = entry.location;
    add_record(builder, record);
}

} // namespace evcheck::loaders
