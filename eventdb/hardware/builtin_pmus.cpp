// The PMUs of a model whose sysfs is not at hand.
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/pmu.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck {
namespace {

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

void add_usual_fields(Pmu& pmu, const CpuId& cpu) {
    for (const DataRow& row : hardware::facts_for("pmu_fields.txt", cpu, "usual")) {
        for (const std::string_view word : row.list("fields")) {
            add_field(pmu, word);
        }
    }
}

Pmu describe_pmu(const CpuId& cpu, std::string_view kind) {
    Pmu pmu{.name = std::string(kind)};
    for (const DataRow& row : hardware::facts_for("pmu_fields.txt", cpu, kind)) {
        for (const std::string_view word : row.list("fields")) {
            if (contains(word, "=")) {
                add_field(pmu, word);
                continue;
            }
            pmu.fields_are_known = word == "usual";
            if (pmu.fields.empty()) {
                add_usual_fields(pmu, cpu);
            }
        }
    }
    if (pmu.fields.empty()) {
        pmu.fields_are_known = false;
        add_usual_fields(pmu, cpu);
    }
    for (const DataRow& row : hardware::facts_for("pmu_aliases.txt", cpu, kind)) {
        const std::string unit(row.text("unit"));
        const auto scale = static_cast<double>(std::max<std::uint64_t>(row.number("scale"), 1));
        if (pmu.alias(row.text("name")) == nullptr) {
            pmu.aliases.push_back({std::string(row.text("name")), std::string(row.text("terms")),
                                   unit == "MiB" ? scale / (1 << 20) : scale, unit});
        }
    }
    return pmu;
}

std::vector<Pmu> describe_all(const CpuId& cpu) {
    std::vector<Pmu> pmus;
    const CpuModel* model = find_model(cpu);
    for (const CoreType& core : model == nullptr
                                    ? std::vector<CoreType>{{hardware::target_of(cpu).core_pmu}}
                                    : model->cores) {
        pmus.push_back(describe_pmu(cpu, core.pmu));
    }
    for (const DataRow& row : hardware::facts_for("pmu_fields.txt", cpu, "*")) {
        for (const std::string_view kind : row.list("pmus")) {
            if (!row.text("fields").starts_with("absent") && kind != "core" && kind != "usual" &&
                std::ranges::count(pmus, kind, &Pmu::name) == 0) {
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
    kind = hardware::table_pmu(cpu, kind);
    return memo.get({cpu, std::string(kind)}, [&] { return describe_pmu(cpu, kind); });
}

} // namespace evcheck
