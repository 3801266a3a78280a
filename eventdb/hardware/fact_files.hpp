// The files in each target's data/ folder, which are built into the library. All is thread-safe.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/support/data_rows.hpp"

namespace evcheck::hardware {

/// A file's text for each target that has it. Throws std::logic_error if none has.
std::vector<std::string_view> fact_texts(std::string_view file);
/// The file's rows, of all targets.
std::vector<DataRow> all_facts(std::string_view file);

/// The rows of the CPU's target whose column "cpus" selects it (see applies_to) and whose column
/// "pmus", if the file has one, names this kind of PMU. There "core" is every core PMU. The PMU "*"
/// takes the rows of all PMUs.
const std::vector<DataRow>& facts_for(std::string_view file, const CpuId& cpu,
                                      std::string_view pmu = "cpu");

} // namespace evcheck::hardware
