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

} // namespace evcheck::cli
