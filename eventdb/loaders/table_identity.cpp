#include "eventdb/loaders/table_identity.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::loaders {
namespace {

std::vector<CpuId> cpus_of_model_name(std::string_view name) {
    const std::string wanted = replace_all(to_lower(name), "-", "");
    std::vector<CpuId> cpus;
    for (const CpuModel& model : cpu_models()) {
        const auto matches = [&](std::string_view own) {
            return wanted.starts_with(to_lower(own.front())) &&
                   replace_all(to_lower(own), "-", "") == wanted;
        };
        if (matches(model.code) || std::ranges::any_of(model.names, matches)) {
            cpus.insert(cpus.end(), model.ids.begin(), model.ids.end());
        }
    }
    return cpus;
}

std::vector<CpuId> cpus_of_likwid_list(std::string_view name) {
    static const std::vector<DataRow> rows = hardware::all_facts("likwid_models.txt");
    std::vector<CpuId> cpus = cpus_of_model_name(name);
    for (const DataRow& row : rows) {
        for (const std::string_view code :
             row.text("list") == name ? row.list("cpus") : DataRow::Cells{}) {
            std::ranges::copy(cpus_of_model_name(code), std::back_inserter(cpus));
        }
    }
    return cpus;
}

/// Adds the CPUs asked about that are further members of the same models.
void add_members(std::vector<CpuId>& cpus, const std::vector<CpuId>& asked) {
    for (const CpuId& cpu : asked) {
        const CpuModel* model = find_model(cpu);
        const auto is_listed = [&](const CpuId& id) { return std::ranges::count(cpus, id) > 0; };
        if (model != nullptr && !model->ranges.empty() &&
            std::ranges::all_of(model->ids, is_listed)) {
            cpus.push_back(cpu);
        }
    }
}

} // namespace

UnplacedTable::UnplacedTable(const std::string& path)
    : FileError({path}, "cannot tell which CPU this table is for: no mapfile.csv lists it, and "
                        "neither its header nor its name says; give --cpu") {}

std::string file_name_of(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

std::vector<CpuId> cpus_of_intel_header(std::string_view info) {
    for (const DataRow& row : hardware::all_facts("intel_headers.txt")) {
        if (!contains_ignoring_case(info, row.text("phrase"))) {
            continue;
        }
        std::vector<CpuId> cpus;
        for (const std::string_view code : row.list("cpus")) {
            const std::vector<CpuId> own = cpus_of_model_name(code);
            cpus.insert(cpus.end(), own.begin(), own.end());
        }
        return cpus;
    }
    return {};
}

std::vector<CpuId> cpus_of_file_name(std::string_view path) {
    const std::string name = to_lower(file_name_of(path));
    const auto parts = words(name, "_. ");
    if (parts.size() >= 3 && parts[0] == "perfmon" && parts[2] == "events") {
        return cpus_of_likwid_list(parts[1]);
    }
    const auto is_kind = [](std::string_view part) {
        return part == "core" || part == "uncore" || part == "matrix" || part == "metrics" ||
               part == "fp";
    };
    if (parts.size() >= 2 && std::any_of(parts.begin() + 1, parts.end(), is_kind)) {
        if (std::vector<CpuId> cpus = cpus_of_model_name(parts[0]); !cpus.empty()) {
            return cpus;
        }
    }
    const auto folders = words(path, "/");
    const bool in_folder = folders.size() >= 2 && name.ends_with(".json");
    return in_folder ? cpus_of_model_name(folders[folders.size() - 2]) : std::vector<CpuId>{};
}

void place(TableOrigin& origin, const LoadRequest& request, std::vector<CpuId> from_header) {
    if (!origin.cpus.empty()) {
        return;
    }
    origin.cpus = from_header.empty() ? cpus_of_file_name(origin.path) : std::move(from_header);
    add_members(origin.cpus, request.cpus);
    if (origin.cpus.empty() && !request.cpus_were_given) {
        throw UnplacedTable(origin.path);
    }
    if (origin.cpus.empty()) {
        origin.cpus = request.cpus;
    }
}

bool choose_core_by_file_name(TableOrigin& origin) {
    const std::string name = to_lower(file_name_of(origin.path));
    bool is_hybrid = false;
    for (const CpuId& cpu : origin.cpus) {
        const CpuModel* model = find_model(cpu);
        if (model == nullptr || model->cores.size() == 1) {
            continue;
        }
        is_hybrid = true;
        for (const CoreType& core : model->cores) {
            if (contains(name, core.design->name)) {
                origin.core_pmu = core.pmu;
                std::erase_if(origin.cpus, [&](const CpuId& other) {
                    return find_core_design(other, core.pmu) != core.design;
                });
                return true;
            }
        }
    }
    return !is_hybrid;
}

bool is_needed(const LoadRequest& request, const std::vector<CpuId>& cpus) {
    if (!request.all_cpus) {
        return std::ranges::find_first_of(cpus, request.cpus) != cpus.end();
    }
    // Numbered events are no evidence about a CPU with codes of another form.
    return !request.cpus_were_given || cpus.empty() ||
           !hardware::has_numbered_events(cpus.front()) ||
           std::ranges::any_of(request.cpus, hardware::has_numbered_events);
}

} // namespace evcheck::loaders
