#include "eventdb/cpu_id.hpp"

#include "eventdb/support/text.hpp"

#include <cpuid.h>
#include <fmt/core.h>

#include <array>
#include <cstring>

namespace evcheck {
namespace {

// In the order of Vendor.
constexpr std::array<std::string_view, 4> vendor_names{"GenuineIntel", "AuthenticAMD",
                                                       "HygonGenuine", "UnknownVendor"};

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

} // namespace

std::string to_string(const CpuId& cpu) {
    const std::string text = fmt::format(
        "{}-{}-{:X}", vendor_names.at(static_cast<std::size_t>(cpu.vendor)), cpu.family, cpu.model);
    return cpu.stepping ? fmt::format("{}-{:X}", text, *cpu.stepping) : text;
}

std::vector<std::string> to_strings(const std::vector<CpuId>& cpus) {
    std::vector<std::string> texts;
    texts.reserve(cpus.size());
    for (const CpuId& cpu : cpus) {
        texts.push_back(to_string(cpu));
    }
    return texts;
}

std::optional<CpuId> parse_cpu_id(std::string_view text) {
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

CpuId host_cpu() {
    unsigned signature = 0;
    unsigned unused = 0;
    std::array<unsigned, 3> name{};
    __cpuid(0, unused, name[0], name[2], name[1]);
    std::string vendor(sizeof name, ' ');
    std::memcpy(vendor.data(), name.data(), sizeof name);
    __cpuid(1, signature, name[0], name[1], name[2]);

    const unsigned base_family = signature >> 8 & 0xf;
    const unsigned family = base_family + (base_family == 0xf ? signature >> 20 & 0xff : 0);
    const unsigned model = (signature >> 4 & 0xf) | (family >= 6 ? signature >> 12 & 0xf0 : 0);
    return {parse_vendor(vendor).value_or(Vendor::other), family, model, signature & 0xf};
}

} // namespace evcheck
