// Intel's and perf's mapfile.csv: which CPUs get which files.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/support/text_file.hpp"

namespace evcheck::loaders {

enum class MapKind { core, uncore, metrics, folder };

struct MapEntry {
    std::string target; // relative to the map; for perf, a folder
    MapKind kind = MapKind::core;
    std::string core_pmu;
    std::string version;
    std::vector<CpuId> cpus;
    unsigned line = 0;
};

bool looks_like_map(std::string_view text);

/// One entry for each target and core PMU. Patterns are matched against the known CPUs and `asked`.
/// Throws FileError for a row that cannot be read.
std::vector<MapEntry> parse_map_file(const TextFile& file, const std::vector<CpuId>& asked);

} // namespace evcheck::loaders
