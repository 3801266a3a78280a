// Joins the loaded library's PMUs to CPUs.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/libpfm/library.hpp"

namespace evcheck::libpfm {

struct AssignedPmu {
    PmuInfo pmu; // of identical boxes, the first
    std::string kernel_pmu;
    std::vector<CpuId> cpus; // empty for a table that no known model gets
};

enum class Reach { core, core_and_uncore };

/// Starts as much of the library as the request needs, and returns the PMUs to load.
/// Throws UsageError for an override that names no table of the library.
std::vector<AssignedPmu> assign_pmus(const LoadRequest& request, Reach reach);

/// "bdx_unc_imc" for "bdx_unc_imc3"; a name without a box number stays as it is.
std::string_view without_box_number(std::string_view pmu);

} // namespace evcheck::libpfm
