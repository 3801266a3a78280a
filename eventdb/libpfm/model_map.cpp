#include "eventdb/libpfm/model_map.hpp"

#include "eventdb/cpu_ranges.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::libpfm {
namespace {

struct Row {
    std::string_view table;
    Vendor vendor;
    std::string_view core_pmu;
    std::vector<std::string_view> ranges;
    std::string_view condition;

    bool covers(const CpuId& cpu) const {
        return cpu.vendor == vendor &&
               std::ranges::any_of(ranges, [&](auto range) { return in_range(range, cpu); });
    }
};

const std::vector<Row>& rows() {
    static const std::vector<Row> all = [] {
        std::vector<Row> parsed;
        for (const DataRow& row : hardware::all_facts("libpfm_models.txt")) {
            parsed.push_back({row.text("table"), hardware::vendor_in(row.text("vendor")),
                              row.text("core PMU"), row.list("ids"),
                              row.text("only if the library also has")});
        }
        return parsed;
    }();
    return all;
}

} // namespace

std::vector<Assignment> assigned_tables(const CpuId& cpu, const HasTable& has_table) {
    std::vector<Assignment> assigned;
    for (const Row& row : rows()) {
        if (!row.covers(cpu) || (!row.condition.empty() && !has_table(row.condition))) {
            continue;
        }
        const bool is_free =
            std::ranges::find(assigned, row.core_pmu, &Assignment::core_pmu) == assigned.end();
        if (row.core_pmu.empty() || (is_free && has_table(row.table))) {
            assigned.push_back({std::string(row.table), std::string(row.core_pmu)});
        }
    }
    return assigned;
}

std::vector<CpuId> cpus_of_table(std::string_view table) {
    std::vector<CpuId> cpus;
    for (const Row& row : rows()) {
        if (!row.condition.empty() || !glob_matches(row.table, table)) {
            continue;
        }
        for (const CpuId& cpu : known_cpus()) {
            if (row.covers(cpu)) {
                cpus.push_back(cpu);
            }
        }
    }
    // Catch-all rows also cover models that an earlier row gives another table.
    std::vector<CpuId> own = cpus;
    std::erase_if(own, [&](const CpuId& cpu) {
        return std::ranges::none_of(
            assigned_tables(cpu, [](std::string_view) { return true; }),
            [&](const Assignment& assignment) { return glob_matches(assignment.table, table); });
    });
    return own.empty() ? cpus : own;
}

bool is_mapped(std::string_view table) {
    return std::ranges::any_of(rows(),
                               [&](const Row& row) { return glob_matches(row.table, table); });
}

} // namespace evcheck::libpfm
