// x86 CPUs, as the CPUID instruction identifies them.
#include "eventdb/hardware/target.hpp"

#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace evcheck::hardware {
namespace {

// In the order of Vendor.
constexpr std::array<std::string_view, 4> vendor_names{"GenuineIntel", "AuthenticAMD",
                                                       "HygonGenuine", "UnknownVendor"};
// Hygon's cores are Zen cores.
constexpr std::array<VendorWord, 3> x86_vendors{
    {{Vendor::intel, "intel"}, {Vendor::amd, "amd"}, {Vendor::hygon, "amd"}}};
constexpr std::array<std::string_view, 3> x86_hybrid_pmus{"cpu_core", "cpu_atom", "cpu_lowpower"};

std::optional<Vendor> parse_vendor(std::string_view name) {
    for (std::size_t i = 0; i < vendor_names.size(); ++i) {
        if (equals_ignoring_case(name, vendor_names.at(i))) {
            return static_cast<Vendor>(i);
        }
    }
    return std::nullopt;
}

std::optional<CpuId> from_parts(std::optional<Vendor> vendor, std::optional<std::uint64_t> family,
                                const std::vector<std::string_view>& rest) {
    if (!vendor || !family || *family > 0x10e || rest.empty() || rest.size() > 2) {
        return std::nullopt;
    }
    const auto model = parse_hex(rest[0]);
    const auto stepping = rest.size() == 2 ? parse_hex(rest[1]) : 0;
    if (!model || *model > 0xff || !stepping || *stepping > 0xf) {
        return std::nullopt;
    }
    CpuId cpu{*vendor, static_cast<unsigned>(*family), static_cast<unsigned>(*model)};
    if (rest.size() == 2) {
        cpu.stepping = static_cast<unsigned>(*stepping);
    }
    return cpu;
}

std::string print_x86_id(const CpuId& cpu) {
    const std::string text = fmt::format(
        "{}-{}-{:X}", vendor_names.at(static_cast<std::size_t>(cpu.vendor)), cpu.family, cpu.model);
    return cpu.stepping ? fmt::format("{}-{:X}", text, *cpu.stepping) : text;
}

std::optional<CpuId> parse_x86_id(std::string_view text) {
    if (const auto parts = split(text, '-'); parts.size() >= 3) {
        return from_parts(parse_vendor(parts[0]), parse_number(parts[1]),
                          {parts.begin() + 2, parts.end()});
    }
    // Intel's manuals write "06_4FH".
    if (text.ends_with('H') || text.ends_with('h')) {
        text.remove_suffix(1);
    }
    const auto parts = split(text, '_');
    return from_parts(Vendor::intel, parse_hex(parts[0]), {parts.begin() + 1, parts.end()});
}

/// EAX, EBX, ECX and EDX; all zero on another architecture.
std::array<unsigned, 4> cpuid_leaf([[maybe_unused]] unsigned leaf) {
    std::array<unsigned, 4> words{};
#ifdef __x86_64__
    __cpuid(leaf, words[0], words[1], words[2], words[3]);
#endif
    return words;
}

std::string cpuid_text(const std::array<unsigned, 3>& words) {
    std::array<char, sizeof words + 1> text{};
    std::memcpy(text.data(), words.data(), sizeof words);
    return printable(trim(text.data()));
}

std::optional<CpuId> detect_x86_cpu() {
    const auto [highest, ebx, ecx, edx] = cpuid_leaf(0);
    if (highest == 0) {
        return std::nullopt;
    }
    const unsigned signature = cpuid_leaf(1)[0];
    const unsigned base_family = signature >> 8 & 0xf;
    const unsigned family = base_family + (base_family == 0xf ? signature >> 20 & 0xff : 0);
    const unsigned model = (signature >> 4 & 0xf) | (family >= 6 ? signature >> 12 & 0xf0 : 0);
    return CpuId{parse_vendor(cpuid_text({ebx, edx, ecx})).value_or(Vendor::other), family, model,
                 signature & 0xf};
}

/// From "cpu:type:x86,ven0000fam0006mod0055:...", which lacks the stepping.
std::vector<CpuId> x86_cpus_in_sysfs(const std::string& root) {
    const std::string alias = read_kernel_value(root + "/devices/system/cpu/modalias").value_or("");
    const auto number_after = [&](std::string_view label) {
        const std::size_t at = alias.find(label);
        return at == std::string::npos ? std::nullopt : parse_hex(alias.substr(at + 3, 4));
    };
    const auto vendor = number_after("ven");
    const auto family = number_after("fam");
    const auto model = number_after("mod");
    if (!family || !model || (vendor != 0 && vendor != 2)) {
        return {};
    }
    return {CpuId{vendor == 0 ? Vendor::intel : Vendor::amd, static_cast<unsigned>(*family),
                  static_cast<unsigned>(*model)}};
}

std::string detect_x86_hypervisor() {
    if ((cpuid_leaf(1)[2] >> 31U) == 0) {
        return "";
    }
    const auto [highest, ebx, ecx, edx] = cpuid_leaf(0x40000000);
    const std::string name = cpuid_text({ebx, ecx, edx});
    return name.empty() ? "unnamed" : replace_all(name, "KVMKVMKVM", "KVM");
}

} // namespace

constinit const Target x86_target{
    .name = "x86",
    .title = "x86",
    .vendors = x86_vendors,
    .hybrid_pmus = x86_hybrid_pmus,
    .control_bits = control_bits,
    .is_core_pmu = [](std::string_view pmu) { return pmu == "cpu" || pmu.starts_with("cpu_"); },
    .parse_id = parse_x86_id,
    .print_id = print_x86_id,
    .detect_cpu = detect_x86_cpu,
    .cpus_in_sysfs = x86_cpus_in_sysfs,
    .detect_hypervisor = detect_x86_hypervisor};

} // namespace evcheck::hardware
