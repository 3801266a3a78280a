// The PMUs of a model whose sysfs is not at hand.
#include "eventdb/cpu_models.hpp"
#include "eventdb/embedded.hpp"
#include "eventdb/pmu.hpp"
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck {
namespace {

constexpr double mebibytes_per_line = 64.0 / (1 << 20);

void add_field(Pmu& pmu, std::string_view word) {
    const std::size_t equals = word.find('=');
    const std::string bits(word.substr(equals + 1));
    FormatField field =
        parse_format_field(word.substr(0, equals), contains(bits, ":") ? bits : "config:" + bits)
            .value();
    const auto old = std::ranges::find(pmu.fields, field.name, &FormatField::name);
    if (old == pmu.fields.end()) {
        pmu.fields.push_back(std::move(field));
    } else {
        *old = std::move(field);
    }
}

void add_fields(Pmu& pmu, std::string_view list) {
    for (const std::string_view word : words(list)) {
        if (contains(word, "=")) {
            add_field(pmu, word);
            continue;
        }
        pmu.fields_are_known = word == "usual";
        for (const char* usual : {"event=0-7", "umask=8-15", "edge=18", "inv=23", "thresh=24-31"}) {
            add_field(pmu, usual);
        }
    }
}

bool row_describes(const DataRow& row, const CpuId& cpu, const Pmu& pmu) {
    const bool is_core = is_core_pmu(pmu.name);
    const std::string_view label = is_core ? std::string_view("core") : pmu.name;
    if (!contains(row.text(1), label)) {
        return false;
    }
    const auto names = row.list(1);
    return std::ranges::find(names, label) != names.end() &&
           applies_to(row.text(0), cpu, is_core ? pmu.name : "cpu");
}

const std::vector<DataRow>& field_rows() {
    static const auto rows = parse_data_rows(eventdb_data::text("pmu_fields.txt"));
    return rows;
}

Pmu describe_pmu(const CpuId& cpu, std::string_view kind) {
    static const auto alias_rows = parse_data_rows(eventdb_data::text("pmu_aliases.txt"));
    Pmu pmu{.name = std::string(kind)};
    for (const DataRow& row : field_rows()) {
        if (row_describes(row, cpu, pmu)) {
            add_fields(pmu, row.text(2));
        }
    }
    for (const DataRow& row : alias_rows) {
        if (row_describes(row, cpu, pmu)) {
            pmu.aliases.push_back({std::string(row.text(2)), std::string(row.text(3)),
                                   row.text(4).empty() ? 1 : mebibytes_per_line,
                                   std::string(row.text(4))});
        }
    }
    if (pmu.fields.empty()) {
        add_fields(pmu, "assumed");
    }
    if (is_core_pmu(kind) && find_model(cpu) == nullptr) {
        // A newer model: the extra register's whole width, under the name that covers it.
        add_field(pmu, "offcore_rsp=config1:0-63");
        add_field(pmu, cpu.vendor == Vendor::intel ? "umask=8-15,40-47" : "umask=8-15");
        pmu.fields_are_known = false;
    }
    return pmu;
}

std::vector<Pmu> describe_all(const CpuId& cpu) {
    std::vector<Pmu> pmus;
    const CpuModel* model = find_model(cpu);
    for (const CoreType& core : model == nullptr ? std::vector<CoreType>{{"cpu"}} : model->cores) {
        pmus.push_back(describe_pmu(cpu, core.pmu));
    }
    for (const DataRow& row : field_rows()) {
        if (row.text(1) == "core" || !applies_to(row.text(0), cpu)) {
            continue;
        }
        for (const std::string_view kind : row.list(1)) {
            if (std::ranges::find(pmus, kind, &Pmu::name) == pmus.end()) {
                pmus.push_back(describe_pmu(cpu, kind));
            }
        }
    }
    return pmus;
}

} // namespace

const std::vector<Pmu>& builtin_pmus(const CpuId& cpu) {
    static Memo<CpuId, std::vector<Pmu>> memo;
    return memo.get(cpu, [&] { return describe_all(cpu); });
}

const Pmu& builtin_pmu(const CpuId& cpu, std::string_view kind) {
    static Memo<std::pair<CpuId, std::string>, Pmu> memo;
    kind = pmu_kind(kind);
    return memo.get({cpu, std::string(kind)}, [&] { return describe_pmu(cpu, kind); });
}

} // namespace evcheck
