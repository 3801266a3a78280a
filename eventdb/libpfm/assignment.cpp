#include "eventdb/libpfm/assignment.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/libpfm/source_tree.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::libpfm {
namespace {

/// The architectural events, which the library offers on any Intel CPU that has counters.
constexpr std::string_view fallback_table = "ix86arch";

std::string kernel_pmu_of(const PmuInfo& pmu) {
    const std::string_view name = without_box_number(pmu.name);
    if (pmu.is_core) {
        return "cpu";
    }
    if (name.ends_with("rapl")) {
        return "power";
    }
    if (name.starts_with("amd")) {
        return "amd" + std::string(name.substr(name.rfind('_')));
    }
    const std::size_t unc = name.find("_unc_");
    if (unc == std::string_view::npos) {
        return "uncore";
    }
    const std::string box(name.substr(unc + 5));
    return "uncore_" + box + (box == "cbo" || box == "sbo" || box == "ubo" ? "x" : "");
}

/// For a table newer than the map: "srf", "gnr_unc_imc0", "lnl_skt".
std::optional<Assignment> assignment_by_name(const PmuInfo& pmu, const CpuModel& model) {
    if (!equals_ignoring_case(before_any_of(pmu.name, "_"), model.code) || is_mapped(pmu.name)) {
        return std::nullopt;
    }
    if (!pmu.is_core || model.cores.size() == 1) {
        return Assignment{pmu.name, pmu.is_core ? "cpu" : ""};
    }
    const auto parts = split(pmu.name, '_');
    // Intel shortens its small cores' names to three letters that end in 't': grt, cmt, skt.
    const bool is_small = parts.size() > 1 && (parts[1].ends_with('t') || parts[1] == "atom");
    return Assignment{pmu.name, is_small ? "cpu_atom" : "cpu_core"};
}

void replace_core_table(std::vector<Assignment>& tables, const std::string& table) {
    const auto own = std::ranges::find(tables, table, &Assignment::table);
    if (own == tables.end()) {
        std::erase_if(tables, [](const Assignment& old) { return old.core_pmu == "cpu"; });
        tables.push_back({table, "cpu"});
    }
}

/// The library's own detection decides which core tables the host gets.
void apply_detection(std::vector<Assignment>& tables, const std::vector<PmuInfo>& all) {
    const auto is_detected = [&](const std::string& name) {
        const auto pmu = std::ranges::find(all, name, &PmuInfo::name);
        return pmu != all.end() && pmu->is_detected;
    };
    std::vector<const PmuInfo*> cores;
    for (const PmuInfo& pmu : all) {
        if (pmu.is_detected && pmu.is_core && pmu.name != fallback_table) {
            cores.push_back(&pmu);
        } else if (pmu.is_detected && pmu.is_uncore) {
            tables.push_back({pmu.name, ""});
        }
    }
    const bool agrees = std::ranges::any_of(tables, [&](const Assignment& table) {
        return !table.core_pmu.empty() && is_detected(table.table);
    });
    if (!agrees && !cores.empty()) {
        replace_core_table(tables, cores.back()->name);
    } else if (is_detected(std::string(fallback_table)) &&
               std::ranges::all_of(tables, &std::string::empty, &Assignment::core_pmu)) {
        tables.push_back({std::string(fallback_table), "cpu"});
    }
}

void apply_overrides(std::vector<Assignment>& tables, const CpuId& cpu, const LoadRequest& request,
                     const std::vector<PmuInfo>& all, std::string_view version) {
    for (const LibpfmOverride& chosen : request.libpfm_overrides) {
        const auto pmu = std::ranges::find(all, to_lower(chosen.table), &PmuInfo::name);
        if (chosen.cpu != cpu) {
            continue;
        }
        if (pmu == all.end()) {
            std::vector<std::string> names(all.size());
            std::ranges::transform(all, names.begin(), &PmuInfo::name);
            throw UsageError(fmt::format("libpfm4 {} has no table '{}' (nearest: {})", version,
                                         chosen.table,
                                         join(nearest_names(chosen.table, names, 3), ", ")));
        }
        if (pmu->is_core) {
            replace_core_table(tables, pmu->name);
        } else {
            tables.push_back({pmu->name, ""});
        }
    }
}

std::vector<Assignment> tables_of(const CpuId& cpu, const LoadRequest& request,
                                  const std::vector<PmuInfo>& all) {
    const auto find = [&](std::string_view name) {
        return std::ranges::find(all, name, &PmuInfo::name);
    };
    std::vector<Assignment> tables =
        assigned_tables(cpu, [&](std::string_view name) { return find(name) != all.end(); });
    if (const CpuModel* model = find_model(cpu)) {
        for (const PmuInfo& pmu : all) {
            if (auto named = assignment_by_name(pmu, *model)) {
                tables.push_back(std::move(*named));
            }
        }
    }
    if (request.host && canonical(*request.host) == cpu) {
        apply_detection(tables, all);
    }
    apply_overrides(tables, cpu, request, all, library_file().version);
    return tables;
}

/// Forces the one core table that the request needs, where the map can be trusted to name it.
bool activate_quickly(const LoadRequest& request) {
    if (request.all_cpus || request.host || !request.libpfm_overrides.empty() ||
        library_file().version != mapped_version) {
        return false;
    }
    std::string only;
    for (const CpuId& cpu : request.cpus) {
        for (const Assignment& table :
             assigned_tables(cpu, [](std::string_view) { return true; })) {
            // With one table forced, a row that asks for a second cannot be decided.
            const auto is_it = [&](std::string_view name) { return name == table.table; };
            const auto alone = assigned_tables(cpu, is_it);
            if (!table.core_pmu.empty() &&
                ((!only.empty() && only != table.table) ||
                 std::ranges::none_of(alone, is_it, &Assignment::table))) {
                return false;
            }
            only = table.core_pmu.empty() ? only : table.table;
        }
    }
    return !only.empty() && activate(only);
}

std::vector<AssignedPmu>
join_to_cpus(const LoadRequest& request, Reach reach, const std::vector<PmuInfo>& all,
             const std::function<std::vector<Assignment>(const CpuId&)>& tables_for) {
    std::vector<AssignedPmu> assigned;
    std::vector<std::string_view> kinds; // of `assigned`
    for (const PmuInfo& pmu : all) {
        const std::string_view kind = without_box_number(pmu.name);
        if (pmu.is_core || (pmu.is_uncore && reach == Reach::core_and_uncore &&
                            std::ranges::count(kinds, kind) == 0)) {
            assigned.push_back({pmu, kernel_pmu_of(pmu)});
            kinds.push_back(kind);
        }
    }
    for (const CpuId& cpu : request.all_cpus ? known_cpus(request.cpus) : request.cpus) {
        for (const Assignment& table : tables_for(cpu)) {
            const std::string_view wanted = without_box_number(table.table);
            for (std::size_t i = 0; i < assigned.size(); ++i) {
                if (AssignedPmu& target = assigned[i]; glob_matches(wanted, kinds[i])) {
                    target.cpus.push_back(cpu);
                    target.kernel_pmu = table.core_pmu.empty() ? target.kernel_pmu : table.core_pmu;
                }
            }
        }
    }
    return assigned;
}

} // namespace

std::string_view without_box_number(std::string_view pmu) {
    return contains(pmu, "_unc_") ? pmu.substr(0, pmu.find_last_not_of("0123456789") + 1) : pmu;
}

std::vector<AssignedPmu> assign_pmus(const LoadRequest& request, Reach reach) {
    if (reach == Reach::core_and_uncore || !activate_quickly(request)) {
        activate_all();
    }
    const std::vector<PmuInfo> all = pmus();
    std::vector<AssignedPmu> assigned = join_to_cpus(
        request, reach, all, [&](const CpuId& cpu) { return tables_of(cpu, request, all); });
    // What only the host's detection fills, and a superseded name, are not tables of their own.
    std::erase_if(assigned, [&](const AssignedPmu& table) {
        return table.cpus.empty() &&
               (!request.all_cpus || table.kernel_pmu == "power" ||
                table.pmu.name == fallback_table || !cpus_of_table(table.pmu.name).empty());
    });
    return assigned;
}

std::vector<AssignedPmu> assign_pmus(const LoadRequest& request, Reach reach, SourceTree& tree) {
    const std::vector<PmuInfo> all = tree.pmus();
    std::vector<AssignedPmu> assigned = join_to_cpus(request, reach, all, [&](const CpuId& cpu) {
        std::vector<Assignment> tables = tree.detect(cpu);
        apply_overrides(tables, cpu, request, all, tree.version());
        return tables;
    });
    std::erase_if(assigned, [&](const AssignedPmu& table) {
        return table.cpus.empty() && (!request.all_cpus || tree.is_spare(table.pmu));
    });
    return assigned;
}

} // namespace evcheck::libpfm
