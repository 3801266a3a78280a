// Which models get which of libpfm4's tables, from data/libpfm_models.txt.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <functional>

namespace evcheck::libpfm {

/// The library version that the map was checked against.
inline constexpr std::string_view mapped_version = "4.13.0";
/// Its highest PMU id. A tree between releases keeps the old version and has more PMUs.
inline constexpr int mapped_last_pmu = 516;

struct Assignment {
    std::string table;    // a PMU's name, or a prefix with '*'
    std::string core_pmu; // empty for an uncore table
};

using HasTable = std::function<bool(std::string_view)>;

/// The tables of one CPU, given what the loaded library has.
std::vector<Assignment> assigned_tables(const CpuId& cpu, const HasTable& has_table);

/// The known CPUs whose row names this table, ignoring case; for --cpu wsm_dp.
std::vector<CpuId> cpus_of_table(std::string_view table);

/// Whether some row names the table.
bool is_mapped(std::string_view table);

} // namespace evcheck::libpfm
