// The short CPU ids of the data files: "6-4F", "6-55-0..4", "25-20..5F".
#pragma once

#include "eventdb/cpu_id.hpp"

namespace evcheck {

/// Ignores the vendor. A CPU without a stepping lies in no range of steppings.
bool in_range(std::string_view range, const CpuId& cpu);

/// The first CPU of a range.
CpuId first_of_range(Vendor vendor, std::string_view range);

/// The ids of every known model, and `also`; sorted.
std::vector<CpuId> known_cpus(const std::vector<CpuId>& also = {});

void sort_unique(std::vector<CpuId>& cpus);

} // namespace evcheck
