// The ways in which the lookup commands load tables.
#pragma once

#include "cli/table_options.hpp"

namespace evcheck::cli {

/// load_tables. Throws UsageError if --cpu is an id that neither evcheck nor any table knows.
Database load_for_lookup(const LoadRequest& request);

/// Every table, or those of --cpu, for its name and version alone.
Database load_table_headers(const TableOptions& options);

/// The same request for every CPU, to trace a name or a code to another model.
Database load_all_cpus(LoadRequest request);

} // namespace evcheck::cli
