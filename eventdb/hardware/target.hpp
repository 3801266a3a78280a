// An architecture: what about it needs code. Its other facts are the files in NAME/data/.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <span>

namespace evcheck::hardware {

struct VendorWord {
    Vendor vendor = Vendor::other;
    std::string_view word; // in data files
};

struct Target {
    std::string_view name; // of its folder
    std::span<const VendorWord> vendors;
    /// The core PMUs of a model with several designs, in the order of models.txt.
    std::span<const std::string_view> hybrid_pmus;
    bool (*is_core_pmu)(std::string_view pmu);
    std::optional<CpuId> (*parse_id)(std::string_view text);
    std::string (*print_id)(const CpuId& cpu);
    /// Nothing on a machine of another architecture.
    std::optional<CpuId> (*detect_cpu)();
    /// Nothing if the sysfs tree is of another architecture, or does not say.
    std::optional<CpuId> (*cpu_in_sysfs)(const std::string& root);
    /// The name of this machine's hypervisor; empty if there is none.
    std::string (*detect_hypervisor)();
};

extern const Target x86_target;

std::span<const Target* const> targets();
const Target& target_of(const CpuId& cpu);
/// The vendor whose word a name starts with, as in "amd" and "amdzen4"; Intel if there is none.
Vendor vendor_in(std::string_view name);

} // namespace evcheck::hardware
