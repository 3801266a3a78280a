#include "eventdb/database.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/hardware/target.hpp"

#include <algorithm>

namespace evcheck {

bool LoadRequest::wants(Source source) const {
    return sources.empty() || std::ranges::find(sources, source) != sources.end();
}

const Table& Database::add(std::unique_ptr<Table> table) {
    for (Event& event : table->events) {
        event.table = table.get();
    }
    return *tables_.emplace_back(std::move(table));
}

void Database::set_machine(std::vector<CpuId> cpus, std::vector<Pmu> pmus) {
    std::ranges::transform(cpus, cpus.begin(), canonical);
    machine_cpus_ = std::move(cpus);
    machine_pmus_ = std::move(pmus);
    machine_layouts_.clear();
    for (const Pmu& pmu : machine_pmus_) {
        if (std::ranges::find(machine_layouts_, pmu.kind(), &Pmu::name) == machine_layouts_.end()) {
            machine_layouts_.emplace_back(pmu).name = pmu.kind();
        }
    }
}

void Database::add_note(std::string note) {
    if (std::ranges::find(notes_, note) == notes_.end()) {
        notes_.push_back(std::move(note));
    }
}

std::vector<const Table*> Database::tables_for(const CpuId& cpu) const {
    std::vector<const Table*> found;
    for (const auto& table : tables_) {
        if (table->covers(cpu)) {
            found.push_back(table.get());
        }
    }
    return found;
}

std::vector<CpuId> Database::cpus() const {
    std::vector<CpuId> all;
    for (const auto& table : tables_) {
        all.insert(all.end(), table->cpus.begin(), table->cpus.end());
    }
    sort_unique(all);
    return all;
}

bool Database::has(Source source) const {
    return std::ranges::any_of(tables_, [&](const auto& table) { return table->source == source; });
}

std::vector<const Event*> Database::find(const CpuId& cpu, std::string_view key) const {
    std::vector<const Event*> found;
    for (const Table* table : tables_for(cpu)) {
        for (const Event& event : table->events) {
            if (event.key == key) {
                found.push_back(&event);
            }
        }
    }
    return found;
}

const std::vector<Pmu>& Database::machine_pmus(const CpuId& cpu) const {
    static const std::vector<Pmu> none;
    return std::ranges::find(machine_cpus_, cpu.stepping ? canonical(cpu) : cpu) ==
                   machine_cpus_.end()
               ? none
               : machine_pmus_;
}

const Pmu& Database::pmu(const CpuId& cpu, std::string_view kind) const {
    if (!machine_pmus(cpu).empty()) {
        const auto own = std::ranges::find(
            machine_layouts_, hardware::table_pmu(cpu, kind),
            [&](const Pmu& layout) { return hardware::table_pmu(cpu, layout.name); });
        if (own != machine_layouts_.end() && !own->fields.empty()) {
            return *own;
        }
    }
    return builtin_pmu(cpu, kind);
}

} // namespace evcheck
