#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "results/report/page/page_data.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::page {
namespace {

std::set<std::string> short_names(const std::vector<CpuId>& cpus) {
    std::set<std::string> names;
    for (const CpuId& cpu : cpus) {
        names.insert(short_name(cpu));
    }
    return names;
}

} // namespace

std::string short_name(const CpuId& cpu) {
    const CpuModel* model = find_model(cpu);
    return model != nullptr ? std::string(model->name()) : to_string(cpu);
}

void add_cpu_names(Json& data) {
    Json& cpus = data["cpus"];
    for (const CpuModel& model : cpu_models()) {
        cpus["models"].push_back({{"code", model.code},
                                  {"names", model.names},
                                  {"ids", to_strings(model.ids)},
                                  {"ranges", model.ranges}});
    }
    for (const DataRow& row : hardware::all_facts("libpfm_models.txt")) {
        const std::string table(row.text("table"));
        cpus["tables"][table] = short_names(libpfm::cpus_of_table(table));
    }
    for (const DataRow& row : hardware::all_facts("products.txt")) {
        cpus["products"].push_back({{"cpu", row.text("cpu")}, {"patterns", row.list("patterns")}});
    }
}

} // namespace evcheck::page
