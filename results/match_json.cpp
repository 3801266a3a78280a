#include "results/match_json.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/spelling.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"
#include "validator/code.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

void set_if_any(Json& item, const char* key, std::string_view text) {
    if (!text.empty()) {
        item[key] = text;
    }
}

void add_registers(Json& item, const RawConfig& raw, const Pmu& layout, const CpuId& cpu) {
    item["config"] = hex(raw.config);
    item["config1"] = hex(raw.config1);
    set_if_any(item, "config2", raw.config2 == 0 ? "" : hex(raw.config2));
    for (const FieldValue& field : field_values(raw, layout, cpu)) {
        item["fields"][field.name] = hex(field.value);
    }
    const ExtraRegister* extra =
        is_core_pmu(layout.name) ? find_extra_register(cpu, layout.name, raw.config) : nullptr;
    if (extra == nullptr || extra->kind != ExtraKind::offcore) {
        return;
    }
    for (const OffcoreBit& bit : offcore_bits(cpu, layout.name)) {
        if ((raw.config1 >> bit.bit & 1) != 0) {
            Json& entry = item["offcore_bits"].emplace_back();
            entry["bit"] = bit.bit;
            entry["name"] = bit.name;
            entry["meaning"] = bit.meaning;
        }
    }
}

Json match_json(const std::string& query, const Match& match, const Database& database) {
    const Event& event = match.event;
    Json item;
    item["query"] = query;
    item["source"] = to_string(event.source());
    item["cpus"] = to_strings(match.cpus);
    item["name"] = event.name;
    item["pmu"] = event.pmu;
    if (event.encodable) {
        add_registers(item, event.raw, database.pmu(layout_cpu(match), event.pmu),
                      layout_cpu(match));
        item["perf"] = perf_spelling(match, database);
    } else {
        item["config"] = item["config1"] = item["perf"] = nullptr;
    }
    set_if_any(item, "perf_raw", perf_raw_spelling(match, database).value_or(""));
    if (event.libpfm) {
        item["libpfm"] = event.libpfm->request;
        for (const std::uint64_t code : event.libpfm->codes) {
            item["codes"].push_back(hex(code));
        }
        item["listed_event"] = hex(event.libpfm->listed_event);
        set_if_any(item, "listed_umask",
                   event.libpfm->listed_umask ? hex(*event.libpfm->listed_umask) : "");
    }
    set_if_any(item, "likwid", likwid_spelling(match));
    set_if_any(item, "description", event.description);
    set_if_any(item, "counters", describe_counters(event.counters));
    set_if_any(item, "pebs", to_string(event.pebs));
    set_if_any(item, "errata", event.errata);
    set_if_any(item, "filter", event.filter);
    if (event.deprecated) {
        item["deprecated"] = true;
    }
    item["table"] = event.table->name;
    item["version"] = event.table->version;
    item["location"] = to_string(event.location());
    return item;
}

void append_matches(Json& list, const std::string& query, const std::vector<Match>& matches,
                    const Database& database) {
    for (const Match& match : matches) {
        list.push_back(match_json(query, match, database));
    }
}

} // namespace

std::string describe_counters(const Counters& counters) {
    const std::string numbers = format_number_list(bits_of(counters.mask));
    if (counters.kind == CounterKind::free_running) {
        return "free-running";
    }
    if (counters.kind == CounterKind::fixed) {
        return std::string(trim("fixed " + numbers));
    }
    const bool has_more =
        counters.mask_without_smt != 0 && counters.mask_without_smt != counters.mask;
    return has_more ? numbers + " (without SMT " +
                          format_number_list(bits_of(counters.mask_without_smt)) + ")"
                    : numbers;
}

std::string_view to_string(Pebs pebs) {
    return std::array<std::string_view, 4>{"", "no", "yes", "only"}.at(
        static_cast<std::size_t>(pebs));
}

std::string lookups_json(std::string_view command, const std::vector<Lookup>& lookups,
                         const Database& database) {
    return lookups_json(command, lookups, {}, database);
}

std::string lookups_json(std::string_view command, const std::vector<Lookup>& lookups,
                         const std::vector<Finding>& findings, const Database& database) {
    Json matches = Json::array();
    Json unknown = Json::array();
    for (const Lookup& lookup : lookups) {
        append_matches(matches, lookup.query, lookup.matches, database);
        if (lookup.matches.empty()) {
            Json& entry = unknown.emplace_back();
            entry["query"] = lookup.query;
            entry["nearest"] = lookup.nearest_names;
            append_matches(entry["elsewhere"] = Json::array(), lookup.query, lookup.elsewhere,
                           database);
        }
    }
    Json document = new_document(command);
    document["matches"] = std::move(matches);
    document["unknown"] = std::move(unknown);
    document["findings"] = findings_to_json(findings);
    document["notes"] = database.notes();
    return dump_json(document);
}

std::string decodings_json(const std::vector<Decoding>& decodings,
                           const std::vector<Finding>& findings, const Database& database) {
    return decodings_json(decodings, {}, findings, database);
}

std::string decodings_json(const std::vector<Decoding>& decodings,
                           const std::vector<Lookup>& unnamed, const std::vector<Finding>& findings,
                           const Database& database) {
    Json matches = Json::array();
    Json codes = Json::array();
    for (const auto& [query, cpus, decoded] : decodings) {
        append_matches(matches, query, decoded.names, database);
        const Pmu& layout = database.pmu(cpus.front(), decoded.pmu);
        Json& code = codes.emplace_back();
        code["query"] = query;
        code["cpus"] = to_strings(cpus);
        code["pmu"] = decoded.pmu;
        add_registers(code, decoded.raw, layout, cpus.front());
        code["perf"] = perf_spelling(decoded.raw, layout, cpus.front());
        if (const auto traced = std::ranges::find(unnamed, query, &Lookup::query);
            traced != unnamed.end()) {
            append_matches(code["elsewhere"] = Json::array(), query, traced->elsewhere, database);
        }
        code["nearest"] = Json::array();
        for (const NearName& near : decoded.nearest) {
            code["nearest"].emplace_back(
                match_json(query, {*near.event, cpus}, database))["difference"] = near.difference;
        }
    }
    Json document = new_document("decode");
    document["matches"] = std::move(matches);
    document["decoded"] = std::move(codes);
    document["findings"] = findings_to_json(findings);
    document["notes"] = database.notes();
    return dump_json(document);
}

} // namespace evcheck
