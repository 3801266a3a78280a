#include "cli/lookup_loads.hpp"

#include "eventdb/cpu_models.hpp"

namespace evcheck::cli {

Database load_for_lookup(const LoadRequest& request) {
    Database database = load_tables(request);
    if (request.cpus_were_given && request.cpus.size() == 1 &&
        find_model(request.cpus[0]) == nullptr && database.tables().empty()) {
        throw UsageError("unknown CPU '" + to_string(request.cpus[0]) +
                         "': no loaded table covers it; 'evcheck cpus' lists the models");
    }
    return database;
}

Database load_table_headers(const TableOptions& options) {
    LoadRequest request = options.request();
    request.all_cpus = !options.cpu;
    request.headers_only = true;
    return load_tables(request);
}

Database load_all_cpus(LoadRequest request) {
    request.all_cpus = true;
    return load_database(request);
}

} // namespace evcheck::cli
