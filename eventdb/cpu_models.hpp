// The CPU models and core designs that evcheck knows, from data/models.txt and data/cores.txt.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <span>

namespace evcheck {

/// Designs of one line inherit their events from each other.
enum class CoreLine { intel_core, intel_atom, intel_other, amd, arm, power };

struct CoreDesign {
    std::string_view name; // "broadwell", "gracemont", "zen4"
    CoreLine line = CoreLine::intel_core;
    unsigned generation = 0;       // position in its line
    unsigned general_counters = 0; // per thread with SMT on
    unsigned general_counters_without_smt = 0;
    unsigned fixed_counters = 0;
    unsigned max_precise = 0;
};

struct CoreType {
    std::string_view pmu; // "cpu", "armv8_pmuv3"; on a hybrid "cpu_core", "cpu_atom", ...
    const CoreDesign* design = nullptr;
};

struct CpuModel {
    std::string_view code;                // "BDX"
    std::vector<std::string_view> names;  // "broadwell-ep", "broadwell-ex", ...
    std::vector<CpuId> ids;               // for a range of models or steppings, typical members
    std::vector<std::string_view> ranges; // further members, as in data/models.txt
    std::vector<CoreType> cores;

    std::string_view name() const { return names.front(); }
};

std::span<const CpuModel> cpu_models();
/// Those of the CPU's architecture.
std::span<const CpuModel> cpu_models_like(const CpuId& cpu);
std::span<const CoreDesign> core_designs();

/// Null for a CPU that evcheck has no data on.
const CpuModel* find_model(const CpuId& cpu);
/// The design behind a core PMU of this CPU, or null. On a hybrid, "cpu" means the big core.
const CoreDesign* find_core_design(const CpuId& cpu, std::string_view pmu = "cpu");

/// Drops the stepping, except where steppings are different models (Skylake-SP, Cascade Lake).
CpuId canonical(const CpuId& cpu);

/// The canonical CPUs that a --cpu argument names. Throws UsageError, with the nearest names.
std::vector<CpuId> select_cpus(std::string_view name);

/// "broadwell-ep (GenuineIntel-6-4F)".
std::string describe(const CpuId& cpu);
/// Model names, each once: "haswell, broadwell-ep".
std::string describe(const std::vector<CpuId>& cpus);

/// Whether a data row applies. `selectors` is a space-separated list of model codes ("BDX"), core
/// designs ("haswell"), spans of one line ("haswell..skylake", "icelake..") and vendors ("intel",
/// "amd"). Designs are those behind the core PMU `pmu`.
bool applies_to(std::string_view selectors, const CpuId& cpu, std::string_view pmu = "cpu");

} // namespace evcheck
