// Loads that go beyond the CPUs asked about.
#pragma once

#include "cli/table_options.hpp"

namespace evcheck::cli {

/// Every table, or those of --cpu, for its name and version alone.
inline Database load_table_headers(const TableOptions& options) {
    LoadRequest request = options.request();
    request.all_cpus = !options.cpu;
    // No event has this name, and being an uncore one it brings in the uncore tables too.
    request.only_names = {"UNC_?"};
    return load_tables(request);
}

/// The same request for every CPU, to trace a name or a code to another model.
inline Database load_all_cpus(LoadRequest request) {
    request.all_cpus = true;
    return load_database(request);
}

} // namespace evcheck::cli
