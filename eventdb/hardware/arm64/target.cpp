// Arm64 cores, as their MIDR identifies them. A CpuId holds the implementer as its family, the
// part as its model, and variant * 16 + revision as its stepping.
#include "eventdb/hardware/target.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>

namespace evcheck::hardware {
namespace {

constexpr std::array<VendorWord, 1> arm_vendors{{{Vendor::arm, "arm"}}};

std::optional<CpuId> from_midr(std::uint64_t midr) {
    const auto bits = [&](unsigned first, unsigned count) {
        return static_cast<unsigned>(midr >> first) & ((1U << count) - 1);
    };
    // Bits 16 to 19 are all set since Armv7.
    if (midr >> 32 != 0 || bits(16, 4) != 0xf || bits(24, 8) < 0x20) {
        return std::nullopt;
    }
    return CpuId{Vendor::arm, bits(24, 8), bits(4, 12), bits(20, 4) << 4 | bits(0, 4)};
}

/// From the first CPU's lines in /proc/cpuinfo: "CPU implementer : 0x41 ... CPU part : 0xd0c".
std::optional<CpuId> from_cpuinfo(std::string_view text) {
    const auto parts = words(text, " \t\n:,=;");
    const auto after = [&](std::string_view label) {
        const auto at = std::ranges::find(parts, label);
        return at == parts.end() || at + 1 == parts.end() ? std::nullopt : parse_number(at[1]);
    };
    const auto implementer = after("implementer");
    const auto part = after("part");
    if (!implementer || !part || *implementer > 0xff || *part > 0xfff) {
        return std::nullopt;
    }
    return CpuId{Vendor::arm, static_cast<unsigned>(*implementer), static_cast<unsigned>(*part)};
}

/// A MIDR, or the implementer and the part as Arm's files write them: "0x41d0c".
std::optional<CpuId> parse_arm_id(std::string_view text) {
    const auto number = parse_hex(text);
    if (!number) {
        return contains(text, "implementer") ? from_cpuinfo(text) : std::nullopt;
    }
    if (*number < 0x20000 || *number > 0xfffff) {
        return from_midr(*number);
    }
    const CpuId cpu{Vendor::arm, static_cast<unsigned>(*number >> 12),
                    static_cast<unsigned>(*number & 0xfff)};
    // An x86 signature has as many digits, with 0 for the second.
    const bool is_plain = (cpu.family & 0xf) != 0 && starts_with_ignoring_case(text, "0x");
    return is_plain || find_model(cpu) != nullptr ? std::optional(cpu) : std::nullopt;
}

std::string print_arm_id(const CpuId& cpu) {
    if (!cpu.stepping) {
        return fmt::format("0x{:02x}{:03x}", cpu.family, cpu.model);
    }
    return fmt::format("0x{:02x}{:x}f{:03x}{:x}", cpu.family, *cpu.stepping >> 4, cpu.model,
                       *cpu.stepping & 0xf);
}

std::vector<CpuId> arm_cpus_in_sysfs(const std::string& root) {
    std::map<std::uint64_t, CpuId> by_number;
    std::error_code missing;
    for (const auto& entry :
         std::filesystem::directory_iterator(root + "/devices/system/cpu", missing)) {
        const std::string name = entry.path().filename();
        const auto number = name.starts_with("cpu") ? parse_number(name.substr(3)) : std::nullopt;
        const auto midr = number ? read_kernel_value(entry.path() / "regs/identification/midr_el1")
                                 : std::nullopt;
        if (const auto cpu = from_midr(parse_hex(midr.value_or("")).value_or(0)); cpu && number) {
            by_number.emplace(*number, *cpu);
        }
    }
    std::vector<CpuId> cpus;
    for (const auto& [number, cpu] : by_number) {
        if (std::ranges::count(cpus, canonical(cpu), canonical) == 0) {
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

std::optional<CpuId> detect_arm_cpu() {
    if (const std::vector<CpuId> cpus = arm_cpus_in_sysfs("/sys"); !cpus.empty()) {
        return cpus.front();
    }
    std::string text;
    std::ifstream cpuinfo("/proc/cpuinfo");
    std::getline(cpuinfo, text, '\0');
    return from_cpuinfo(text);
}

/// No register tells a guest that it is one, so this goes by what the firmware says.
std::string detect_arm_hypervisor() {
    const auto value = [](const char* path) { return read_kernel_value(path).value_or(""); };
    if (!value("/sys/hypervisor/type").empty()) {
        return printable(value("/sys/hypervisor/type"));
    }
    const std::string maker = value("/sys/class/dmi/id/sys_vendor");
    const std::string product = value("/sys/class/dmi/id/product_name");
    if (contains(product, "KVM") || (maker == "Amazon EC2" && !contains(product, "metal"))) {
        return "KVM";
    }
    if (maker == "QEMU" ||
        contains(value("/sys/firmware/devicetree/base/compatible"), "linux,dummy-virt")) {
        return "QEMU";
    }
    return contains(product, "Virtual") ? printable(maker) : "";
}

std::string plain_arm_name(std::string key) {
    // perf puts '_' before a digit, and Arm "IMP_" before what the architecture does not define.
    for (const std::string_view prefix : {"_", "IMP_"}) {
        key.erase(0, key.starts_with(prefix) ? prefix.size() : 0);
    }
    if (key.starts_with("L3_CACHE")) {
        key.insert(2, "D");
    }
    using Ending = std::pair<std::string_view, std::string_view>;
    for (const auto& [ending, usual] :
         {Ending{"_LD", "_RD"}, Ending{"_ST", "_WR"}, Ending{"_RD_CHECKED", "_CHECKED_RD"},
          Ending{"_WR_CHECKED", "_CHECKED_WR"}, Ending{"_LD_CHECKED", "_CHECKED_RD"},
          Ending{"_ST_CHECKED", "_CHECKED_WR"}, Ending{"_ACCESS", ""}, Ending{"_REQ", ""}}) {
        if (key.ends_with(ending)) {
            return key.replace(key.size() - ending.size(), ending.size(), usual);
        }
    }
    return key;
}

} // namespace

constinit const Target arm64_target{
    .name = "arm64",
    .title = "Arm",
    .vendors = arm_vendors,
    .core_pmu = "armv8_pmuv3",
    .code_form = CodeForm::number,
    .control_bits = ~std::uint64_t{0xffff}, // Linux drops them, and sets its own
    .has_lasting_codes = true,
    .is_core_pmu =
        [](std::string_view pmu) { return pmu.starts_with("armv8_") || pmu.starts_with("armv9_"); },
    .parse_id = parse_arm_id,
    .print_id = print_arm_id,
    .detect_cpu = detect_arm_cpu,
    .cpus_in_sysfs = arm_cpus_in_sysfs,
    .detect_hypervisor = detect_arm_hypervisor,
    .plain_name = plain_arm_name};

} // namespace evcheck::hardware
