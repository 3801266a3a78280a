// A CPU as the CPUID instruction, the MIDR or the PVR identifies it. Tables meet on this.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

/// `arm` is every maker of Arm cores, and `other` an unknown one of x86 CPUs.
enum class Vendor { intel, amd, hygon, other, arm, ibm };

struct CpuId {
    Vendor vendor = Vendor::other;
    unsigned family = 0; // on Arm, the implementer
    unsigned model = 0;  // on Arm, the part; on POWER, the upper half of the PVR
    std::optional<unsigned> stepping;

    auto operator<=>(const CpuId&) const = default;
};

/// As perf writes it: "GenuineIntel-6-4F", "GenuineIntel-6-55-4". On Arm "0x41d0c", or with a
/// stepping the MIDR; on POWER "0x004e", or the PVR.
std::string to_string(const CpuId& cpu);
std::vector<std::string> to_strings(const std::vector<CpuId>& cpus);

/// Those forms, or Intel's "06_4F", in any letter case.
std::optional<CpuId> parse_cpu_id(std::string_view text);

/// This machine's, with the stepping. Where its cores differ, the first one's.
CpuId host_cpu();

} // namespace evcheck
