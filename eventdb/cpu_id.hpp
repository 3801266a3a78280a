// A CPU as the CPUID instruction identifies it. Tables meet on this.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

enum class Vendor { intel, amd, hygon, other };

struct CpuId {
    Vendor vendor = Vendor::other;
    unsigned family = 0;
    unsigned model = 0;
    std::optional<unsigned> stepping;

    auto operator<=>(const CpuId&) const = default;
};

/// As perf writes it: "GenuineIntel-6-4F", "GenuineIntel-6-55-4".
std::string to_string(const CpuId& cpu);
std::vector<std::string> to_strings(const std::vector<CpuId>& cpus);

/// perf's form, or Intel's "06_4F", in any letter case.
std::optional<CpuId> parse_cpu_id(std::string_view text);

/// From the CPUID instruction, with the stepping.
CpuId host_cpu();

} // namespace evcheck
