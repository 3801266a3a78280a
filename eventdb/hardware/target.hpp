// An architecture: what about it needs code. Its other facts are the files in NAME/data/.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <cstdint>
#include <span>

namespace evcheck::hardware {

struct VendorWord {
    Vendor vendor = Vendor::other;
    std::string_view word; // in data files
};

/// What selects a core event.
enum class CodeForm {
    fields, // an event, a umask and flags, so that related events have related codes
    number, // one number, which is all in Encoding::event
};

struct Target {
    std::string_view name;  // of its folder
    std::string_view title; // in a sentence
    std::span<const VendorWord> vendors;
    /// The name under which tables list the events of a model with one core design.
    std::string_view core_pmu = "cpu";
    /// The core PMUs of a model with several designs, in the order of models.txt.
    std::span<const std::string_view> hybrid_pmus;
    CodeForm code_form = CodeForm::fields;
    /// The bits of a core's raw value that choose privilege levels or start the counter.
    std::uint64_t control_bits = 0;
    /// The bits of a code that tie it to one counter. Where they are 0, any counter will do.
    std::uint64_t counter_bits = 0;
    /// An event has one code, and keeps it on every core of its maker.
    bool has_lasting_codes = false;
    bool (*is_core_pmu)(std::string_view pmu);
    std::optional<CpuId> (*parse_id)(std::string_view text);
    std::string (*print_id)(const CpuId& cpu);
    /// Nothing on a machine of another architecture.
    std::optional<CpuId> (*detect_cpu)();
    /// One for each kind of core. None if the tree is of another architecture, or does not say.
    std::vector<CpuId> (*cpus_in_sysfs)(const std::string& root);
    /// The name of this machine's hypervisor; empty if there is none.
    std::string (*detect_hypervisor)();
    /// A name_key() without the ways in which the architecture's tables spell one name differently.
    std::string (*plain_name)(std::string key) = [](std::string key) { return key; };
};

extern const Target x86_target;
extern const Target arm64_target;
extern const Target power_target;

std::span<const Target* const> targets();
const Target& target_of(const CpuId& cpu);
/// The vendor whose word a name starts with, as in "amd" and "amdzen4"; Intel if there is none.
Vendor vendor_in(std::string_view name);
/// The CPUs that a sysfs tree is from; none if it does not say.
std::vector<CpuId> cpus_in_sysfs(const std::string& root);

/// The name under which tables list a PMU's events: that without its box number, and for a core
/// that Linux names in several ways, Target::core_pmu. "cpu" stands for that on every architecture.
std::string_view table_pmu(const CpuId& cpu, std::string_view pmu);
/// The config without the control bits, if the PMU is a core's.
std::uint64_t without_control_bits(std::uint64_t config, const CpuId& cpu,
                                   std::string_view pmu = "cpu");
bool has_numbered_events(const CpuId& cpu);
/// Whether two codes are equal, or differ only in that one leaves the counter open.
bool select_alike(const CpuId& cpu, std::uint64_t a, std::uint64_t b);

} // namespace evcheck::hardware
