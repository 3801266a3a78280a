#include "results/coverage.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/libpfm/library.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "results/finding_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace evcheck {
namespace {

void add_once(std::vector<std::string>& list, std::string item) {
    if (std::ranges::find(list, item) == list.end()) {
        list.push_back(std::move(item));
    }
}

/// "libpfm bdw_ep", "intel 23": libpfm4's core table by name, the others by version.
std::string label_of(const Table& table) {
    if (source_info(table.source).authority != Authority::library) {
        return std::string(trim(fmt::format("{} {}", to_string(table.source), table.version)));
    }
    const bool is_uncore = contains(table.name, "_unc") || table.name.ends_with("_l3") ||
                           table.name.ends_with("_nb") || table.name.ends_with("rapl");
    return is_uncore ? "" : "libpfm " + table.name;
}

std::string tables_of(const Database& database, const CpuId& cpu) {
    std::vector<std::string> labels;
    for (const Table* table : database.tables_for(cpu)) {
        add_once(labels, label_of(*table));
    }
    std::erase(labels, "");
    return labels.empty() ? "none" : printable(join(labels, ", "));
}

std::vector<std::string> tables_without_cpu(const Database& database) {
    std::vector<std::string> names;
    for (const auto& table : database.tables()) {
        if (table->cpus.empty()) {
            names.push_back(table->name);
        }
    }
    return names;
}

std::string cpus_json(const Database& database, const std::vector<CpuId>& cpus) {
    Json list = Json::array();
    for (const CpuId& cpu : cpus) {
        const CpuModel* model = find_model(cpu);
        Json& item = list.emplace_back();
        item["cpu"] = to_string(cpu);
        item["code"] = model == nullptr ? Json() : Json(model->code);
        item["names"] = model == nullptr ? Json::array() : Json(model->names);
        item["tables"] = Json::array();
        for (const Table* table : database.tables_for(cpu)) {
            Json& entry = item["tables"].emplace_back();
            entry["source"] = to_string(table->source);
            entry["name"] = table->name;
            entry["version"] = table->version;
        }
    }
    Json document = new_document("cpus");
    document["cpus"] = std::move(list);
    document["tables_without_cpu"] = tables_without_cpu(database);
    document["notes"] = database.notes();
    return dump_json(document);
}

} // namespace

std::string render_cpus(const Database& database, const std::vector<CpuId>& cpus, Rendering as) {
    if (as == Rendering::json) {
        return cpus_json(database, cpus);
    }
    // In the models' own order, and one line for the members of a model that have the same tables.
    std::map<std::pair<const CpuModel*, std::string>, std::vector<std::string>> lines;
    for (const CpuId& cpu : cpus) {
        auto& ids = lines[{find_model(cpu), tables_of(database, cpu)}];
        const std::string id = to_string(cpu);
        ids.push_back(ids.empty() ? id : id.substr(id.find('-', id.find('-') + 1) + 1));
    }
    std::string text = "Each model's names for --cpu, then its CPU ids with their tables:\n";
    for (const auto& [key, ids] : lines) {
        const auto& [model, tables] = key;
        const std::string names = model == nullptr
                                      ? "(not known to evcheck)"
                                      : join({model->names.begin(), model->names.end()}, ", ");
        text += wrap(names, fmt::format("{:<10} ", model == nullptr ? "?" : model->code));
        text += wrap(fmt::format("{}: {}", join(ids, ", "), tables), std::string(13, ' '));
    }
    if (const auto names = tables_without_cpu(database); !names.empty()) {
        text += wrap(fmt::format("libpfm4 tables that no known model gets (use TABLE::EVENT, or "
                                 "--libpfm-table): {}",
                                 join(names, ", ")));
    }
    return text;
}

std::string render_versions(const Database& database, Rendering as) {
    const libpfm::LibraryFile& library = libpfm::library_file();
    if (as == Rendering::json) {
        Json document = new_document("version");
        document["version"] = evcheck_version();
        document["libpfm"] = library.version;
        document["tables"] = tables_to_json(database);
        return dump_json(document);
    }
    std::map<Source, std::vector<std::string>> versions;
    for (const auto& table : database.tables()) {
        if (!source_info(table->source).is_built_in && !table->cpus.empty()) {
            const CpuModel* model = find_model(table->cpus.front());
            const std::string code =
                model == nullptr ? to_string(table->cpus.front()) : std::string(model->code);
            add_once(versions[table->source],
                     table->version.empty() ? code : fmt::format("{}={}", code, table->version));
        }
    }
    std::string text = fmt::format("evcheck {}\nlibpfm4 {} ({})\n", evcheck_version(),
                                   library.version, library.path);
    for (const auto& [source, list] : versions) {
        text += wrap(printable(join(list, " ")), fmt::format("{:<8}", to_string(source)));
    }
    return text;
}

std::string render_fetched(const std::vector<FetchedTables>& fetched, Rendering as) {
    Json document = new_document("fetch");
    Json& list = document["fetched"] = Json::array();
    std::string text;
    for (const FetchedTables& tables : fetched) {
        Json& item = list.emplace_back();
        item["source"] = tables.name;
        item["url"] = tables.url;
        item["commit"] = tables.commit;
        item["folder"] = tables.folder;
        item["events"] = tables.events;
        text += fmt::format(
            "{}: {} in {}, at commit {}\n  {}\n", tables.name,
            counted(tables.events, tables.name == to_string(Source::papi) ? "preset" : "event"),
            counted(tables.files, "table"), tables.commit, tables.folder);
    }
    return as == Rendering::json ? dump_json(document) : text;
}

} // namespace evcheck
