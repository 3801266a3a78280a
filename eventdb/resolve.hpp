// What an event spec selects on a given CPU.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/event_spec.hpp"

namespace evcheck {

/// One source's answer to a name.
struct Match {
    /// A copy of the table's entry, with the name's modifiers applied. For a combination of
    /// libpfm4 umasks or of Intel's matrix rows, an entry made for it.
    Event event;
    std::vector<CpuId> cpus; // those asked about that the table covers
    std::string modifiers;   // for perf: "u", "k"
};

/// Every table's answer to a name in any tool's spelling and letter case, with modifiers such as
/// ":c=1:u". With no `cpus`, for all CPUs. Throws UsageError for a modifier with a bad value.
std::vector<Match> find_by_name(const Database& database, const std::vector<CpuId>& cpus,
                                std::string_view name);

/// The entries that select the same thing as `raw` on a kind of PMU, whichever of the two offcore
/// codes either uses. Control bits, and a config1 that the event ignores, do not count.
std::vector<const Event*> find_by_config(const Database& database, const CpuId& cpu,
                                         std::string_view pmu, const RawConfig& raw);

/// The form in which find_by_config compares.
RawConfig comparable(const RawConfig& raw, const CpuId& cpu, std::string_view pmu);

/// What perf would ask the kernel to count, on one kind of PMU.
struct Selection {
    std::string pmu;             // the kind: "cpu_atom", "uncore_imc"
    std::optional<unsigned> box; // if the spec names one: 3 for "uncore_imc_3"
    RawConfig raw;               // as perf passes it, so control bits in "r533f24" stay
    std::optional<Event> entry;  // the table's entry, if the spec gave a name
    double scale = 1;            // of a kernel alias
    std::string unit;
    std::string label; // its name= term
};

/// Raw codes, PMU terms, wildcards, kernel aliases, perf's generic hardware names and table names.
/// A hybrid CPU gives one selection per core type. Empty for a name or PMU that is not known here,
/// which includes software events and tracepoints. Throws UsageError for a term that the PMU lacks
/// or a value too large for its field.
std::vector<Selection> resolve(const Database& database, const CpuId& cpu, const EventSpec& spec);

/// The kernel's names for the CPU's core PMUs.
std::vector<std::string> core_pmu_names(const CpuId& cpu);

} // namespace evcheck
