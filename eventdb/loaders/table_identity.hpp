// Which CPUs a table is for, where no map file says.
#pragma once

#include "eventdb/loaders/table_builder.hpp"

namespace evcheck::loaders {

/// A table names no CPU, and --cpu was not given.
class UnplacedTable : public FileError {
public:
    explicit UnplacedTable(const std::string& path);
    UnplacedTable(const std::string& path, const std::string& cause) : FileError({path}, cause) {}
};

/// From the Info line of Intel's header.
std::vector<CpuId> cpus_of_intel_header(std::string_view info);
/// From "broadwellx_core.json", "perfmon_haswellEP_events.txt" or perf's "broadwellx/cache.json".
std::vector<CpuId> cpus_of_file_name(std::string_view path);

/// Fills in the origin's CPUs, unless it has some: `from_header`, else the file name, else --cpu.
/// Throws UnplacedTable.
void place(TableOrigin& origin, const LoadRequest& request, std::vector<CpuId> from_header);

/// On a hybrid CPU, the core PMU of the design in the file's name, with the origin's CPUs narrowed
/// to those that have it. Returns whether the PMU is now known.
bool choose_core_by_file_name(TableOrigin& origin);

/// Whether the request needs a table for these CPUs.
bool is_needed(const LoadRequest& request, const std::vector<CpuId>& cpus);

std::string file_name_of(std::string_view path);

} // namespace evcheck::loaders
