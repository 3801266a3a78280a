// The kinds of CPU id in a map file: perf keeps one file for each architecture.
#pragma once

#include "eventdb/hardware/target.hpp"
#include "eventdb/loaders/map_file.hpp"

namespace evcheck::loaders {

/// Of the CPUs that the map's rows name. Nothing for an architecture that is no target.
std::optional<hardware::CodeForm> code_form_of_map(std::string_view text);

/// parse_map_file, where one CPU's revision may be known.
std::vector<MapEntry> parse_map_for(const TextFile& file, const std::vector<CpuId>& asked,
                                    const std::optional<CpuId>& exact);

} // namespace evcheck::loaders
