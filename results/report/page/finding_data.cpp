#include "eventdb/event_names.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/support/text.hpp"
#include "results/json_mapping.hpp"
#include "results/report/page/local_folders.hpp"
#include "results/report/page/page_data.hpp"
#include "results/report/page/register_diagram.hpp"
#include "results/report/upstream.hpp"
#include "validator/fix/source_text.hpp"
#include "validator/rule_list.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck::page {
namespace {

using result_fields::Writer;

/// Many findings share a layout, so each is stored once.
class Layouts {
public:
    std::size_t place_of(const std::vector<FormatField>& fields) {
        Json layout = Json::array();
        for (const FormatField& field : fields) {
            layout.push_back({{"name", field.name},
                              {"word", static_cast<int>(field.word)},
                              {"mask", hex(field.mask)}});
        }
        const auto [entry, is_new] = places_.try_emplace(layout.dump(), list_.size());
        if (is_new) {
            list_.push_back(std::move(layout));
        }
        return entry->second;
    }

    Json take() { return std::move(list_); }

private:
    std::map<std::string, std::size_t> places_;
    Json list_ = Json::array();
};

/// Files as the projects that keep them name them.
class PublicPaths {
public:
    explicit PublicPaths(const Finding& finding) {
        for (const Evidence& item : finding.evidence) {
            if (item.location && !paths_.contains(item.location->file)) {
                paths_[item.location->file] = upstream_path(item);
            }
        }
    }

    std::string path(const std::string& file) const {
        const auto found = paths_.find(file);
        return found != paths_.end() ? found->second : file_name_of(file);
    }

    /// Empty for an entry of a compiled library.
    std::string place(const std::optional<Location>& location) const {
        const std::string file = location ? path(location->file) : "";
        return location && !file.empty() ? to_string(Location{file, location->line}) : "";
    }

private:
    std::map<std::string, std::string> paths_;
};

std::vector<std::string> model_names(const std::vector<CpuId>& cpus) {
    std::vector<std::string> names;
    for (const CpuId& cpu : cpus) {
        if (std::string name = short_name(cpu); std::ranges::count(names, name) == 0) {
            names.push_back(std::move(name));
        }
    }
    return names;
}

Json diagram_json(const RegisterDiagram& diagram, Layouts& layouts) {
    Json json{{"name", diagram.name},
              {"found", hex(diagram.found)},
              {"expected", hex(diagram.expected)},
              {"layout", layouts.place_of(diagram.fields)}};
    for (const auto& [meaning, bit] : diagram.meanings) {
        json["meanings"][std::to_string(bit)] = meaning;
    }
    return json;
}

Json change_json(const EntryChange& change, const Finding& finding, const PublicPaths& paths,
                 Layouts& layouts) {
    Json json = Json::object();
    Writer writer(json);
    if (change.corrections.empty()) {
        json["entry"] = change.entry - finding.evidence.data();
        json["rival"] = change.rival - finding.evidence.data();
    } else {
        const Correction& first = change.corrections.front();
        writer.required("event", first.event);
        writer.optional("place", paths.place(first.location));
        writer.optional("table", file_name_of(first.table));
        writer.required("models", model_names(first.cpus));
    }
    for (const Correction& each : change.corrections) {
        json["found"].push_back(describe(each.field, each.old_value));
        json["expected"].push_back(describe(each.field, each.new_value));
    }
    json["diagrams"] = Json::array();
    for (const RegisterDiagram& diagram : change.diagrams) {
        json["diagrams"].push_back(diagram_json(diagram, layouts));
    }
    return json;
}

Json evidence_json(const Evidence& item, const PublicPaths& paths) {
    Json json{{"source", item.source}, {"text", item.text}};
    Writer writer(json);
    writer.optional("event", item.event);
    writer.optional("table", file_name_of(item.table));
    writer.optional("version", item.version);
    writer.optional("place", paths.place(item.location));
    writer.optional("faulty", item.is_faulty);
    writer.optional("pmu", item.pmu);
    if (item.raw) {
        json["raw"] = {hex(item.raw->config), hex(item.raw->config1), hex(item.raw->config2)};
    }
    return json;
}

void add_uncore_names(const Evidence& item, const CpuId& cpu, std::set<std::string>& names) {
    const std::string key = uncore_key(item.event, cpu, item.pmu);
    names.insert(key);
    for (const DataRow& row : hardware::facts_for("box_prefixes.txt", cpu, pmu_kind(item.pmu))) {
        const std::string_view usual = row.text("Intel's prefix");
        for (const std::string_view other : row.list("others' prefixes")) {
            if (key.starts_with(usual)) {
                names.insert(std::string(other) + key.substr(usual.size()));
            }
        }
    }
}

/// What else the command line calls the entries: the name in its architecture's plain spelling,
/// with each source's prefix for the uncore unit, and the name that Linux gives the encoding.
std::set<std::string> other_names(const Finding& finding, const CpuId& cpu) {
    std::set<std::string> names;
    for (const Evidence& item : finding.evidence) {
        if (!item.raw || std::ranges::count(finding.events, item.event) == 0) {
            continue;
        }
        if (const std::string key = name_key(item.event);
            hardware::target_of(cpu).plain_name(key) != key) {
            names.insert(hardware::target_of(cpu).plain_name(key));
        }
        if (!is_core_pmu(item.pmu)) {
            add_uncore_names(item, cpu, names);
        }
        for (const KernelEvent& event : kernel_events(cpu)) {
            if (event.raw == item.raw && event.pmu == item.pmu) {
                names.emplace(event.name);
            }
        }
    }
    return names;
}

Json picture_json(const BitPicture& picture) {
    Json rows = Json::array();
    for (const BitPicture::Row& row : picture.rows) {
        rows.push_back({{"source", row.source}, {"labels", row.labels}});
    }
    return {{"register", picture.register_name},
            {"bits", picture.bits},
            {"disputed", picture.disputed},
            {"rows", std::move(rows)}};
}

void add_remedies(const Finding& finding, const PublicPaths& paths, Layouts& layouts, Json& json) {
    for (const char* list : {"changes", "edits", "reaches"}) {
        json[list] = Json::array();
    }
    for (const EntryChange& change : entry_changes(finding)) {
        json["changes"].push_back(change_json(change, finding, paths, layouts));
    }
    for (const TextEdit& edit : finding.edits) {
        json["edits"].push_back({{"name", edit.name},
                                 {"place", paths.place(edit.location)},
                                 {"old", edit.old_text},
                                 {"new", edit.new_text}});
    }
    for (const Reached& reached : finding.reaches) {
        json["reaches"].push_back({{"source", to_string(reached.source)},
                                   {"name", reached.name},
                                   {"models", model_names(reached.cpus)}});
    }
    Writer(json).optional("patch", fix::unified_diff(finding.patch, [&](const std::string& file) {
                              return paths.path(file);
                          }));
}

Json finding_json(const Finding& finding, Layouts& layouts) {
    const PublicPaths paths(finding);
    const CpuId cpu = finding.cpus.empty() ? CpuId{} : finding.cpus.front();
    Json json{{"id", finding.id},
              {"rule", finding.rule},
              {"severity", to_string(finding.severity)},
              {"message", finding.message},
              {"cpus", to_strings(finding.cpus)},
              {"models", model_names(finding.cpus)},
              {"events", finding.events},
              {"otherNames", other_names(finding, cpu)},
              {"evidence", Json::array()}};
    for (const Evidence& item : finding.evidence) {
        json["evidence"].push_back(evidence_json(item, paths));
    }
    Writer writer(json);
    writer.optional("source", finding.source ? std::string(to_string(*finding.source)) : "");
    writer.optional("place", paths.place(finding.location));
    writer.optional("found", finding.found);
    writer.optional("expected", finding.expected);
    writer.optional("fix", finding.fix);
    if (!finding.evidence.empty() && finding.evidence.front().raw) {
        const std::string& pmu = finding.evidence.front().pmu;
        json["layout"] = layouts.place_of(builtin_pmu(cpu, pmu).fields);
        json["controlBits"] = hex(~hardware::without_control_bits(~std::uint64_t{0}, cpu, pmu));
    }
    if (finding.picture) {
        json["picture"] = picture_json(*finding.picture);
    }
    add_remedies(finding, paths, layouts, json);
    return json;
}

} // namespace

void add_findings(const std::vector<Finding>& findings, Json& data) {
    Layouts layouts;
    Json list = Json::array();
    std::map<std::string, std::string_view> rules;
    for (const Finding& finding : findings) {
        list.push_back(finding_json(finding, layouts));
        rules[finding.rule] = rule_info(finding.rule).summary;
    }
    data["findings"] = std::move(list);
    data["layouts"] = layouts.take();
    data["rules"] = rules;
    data["sources"]["kernel"] = witness_name("kernel");
    for (const SourceInfo& source : all_sources()) {
        data["sources"][std::string(source.name)] = source.title;
    }
}

} // namespace evcheck::page
