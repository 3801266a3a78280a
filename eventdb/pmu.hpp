// A PMU as the kernel presents it: format fields and named events.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/event.hpp"

#include <map>

namespace evcheck {

enum class ConfigWord { config, config1, config2 };

/// One file of a PMU's format/ folder. A value's bits fill the mask from its lowest bit up.
struct FormatField {
    std::string name;
    ConfigWord word = ConfigWord::config;
    std::uint64_t mask = 0;

    std::uint64_t max_value() const;
    std::uint64_t extract(const RawConfig& raw) const;
    /// Replaces the field's bits; what does not fit is cut off.
    void insert(RawConfig& raw, std::uint64_t value) const;
};

/// "config:8-15,32-55". Nothing if it is malformed.
std::optional<FormatField> parse_format_field(std::string_view name, std::string_view definition);

/// One file of a PMU's events/ folder.
struct PmuAlias {
    std::string name;
    std::string terms; // "event=0x04,umask=0x03"
    double scale = 1;
    std::string unit;
};

struct Pmu {
    std::string name;             // "uncore_imc_0"; built-in descriptions have no box number
    std::optional<unsigned> type; // known only from sysfs
    std::vector<unsigned> cpus;   // its cpumask or cpus file
    std::vector<FormatField> fields;
    std::vector<PmuAlias> aliases;
    std::map<std::string, std::string> caps;
    /// False for a built-in description that only assumes the usual fields.
    bool fields_are_known = true;

    /// pmu_kind() of the name.
    std::string_view kind() const;
    const FormatField* field(std::string_view field_name) const;
    const PmuAlias* alias(std::string_view alias_name) const;
};

/// A PMU's name without its box number: "uncore_imc" for "uncore_imc_3".
std::string_view pmu_kind(std::string_view name);

/// Every PMU under a sysfs root such as "/sys", boxes in numeric order. Throws FileError if the
/// root has no bus/event_source/devices or a file in it is malformed.
std::vector<Pmu> read_sysfs_pmus(const std::string& root);

/// The PMUs of this model, one per kind, from pmu_fields.txt and pmu_aliases.txt. Thread-safe.
const std::vector<Pmu>& builtin_pmus(const CpuId& cpu);

/// The built-in description of one kind of PMU; the usual fields if there is none. Thread-safe.
const Pmu& builtin_pmu(const CpuId& cpu, std::string_view kind);

} // namespace evcheck
