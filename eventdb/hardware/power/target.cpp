// POWER CPUs, as their PVR identifies them. A CpuId holds its upper half as the model and its lower
// half as the stepping.
#include "eventdb/hardware/target.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace evcheck::hardware {
namespace {

constexpr std::array<VendorWord, 1> power_vendors{{{Vendor::ibm, "ibm"}}};

/// A PVR, its upper half, or "pvr 004e 1202" as in /proc/cpuinfo. Other numbers have as many
/// digits, so only those of known models count.
std::optional<CpuId> parse_power_id(std::string_view text) {
    if (const std::size_t label = text.find("pvr "); label != std::string_view::npos) {
        text = text.substr(label + 4, 9);
    }
    std::string digits = replace_all(text, " ", "");
    const bool has_prefix = starts_with_ignoring_case(digits, "0x");
    const auto number = parse_hex(digits);
    if (!number || *number > 0xffffff || (!has_prefix && !digits.starts_with("00"))) {
        return std::nullopt;
    }
    CpuId cpu{Vendor::ibm, 0, static_cast<unsigned>(*number)};
    if (*number > 0xffff) {
        cpu = {Vendor::ibm, 0, cpu.model >> 16, cpu.model & 0xffff};
    }
    const bool is_amds_signature = (*number & 0xf00) == 0xf00; // Zen 1 is 0x00800f12
    return find_model(cpu) == nullptr || is_amds_signature ? std::nullopt : std::optional(cpu);
}

std::string print_power_id(const CpuId& cpu) {
    return cpu.stepping ? fmt::format("0x{:04x}{:04x}", cpu.model, *cpu.stepping)
                        : fmt::format("0x{:04x}", cpu.model);
}

/// sysfs has no PVR, but the driver's name ("POWER9") and the platform's ("cpu:type:power9:...").
std::vector<CpuId> power_cpus_in_sysfs(const std::string& root) {
    for (const char* file :
         {"/bus/event_source/devices/cpu/caps/pmu_name", "/devices/system/cpu/modalias"}) {
        const std::string value = to_lower(read_kernel_value(root + file).value_or(""));
        const auto names = words(value, ":");
        for (const CpuModel& model : cpu_models()) {
            if (model.ids.front().vendor == Vendor::ibm &&
                std::ranges::count(names, model.name()) != 0) {
                return {model.ids.front()};
            }
        }
    }
    return {};
}

std::optional<CpuId> detect_power_cpu() {
    const std::vector<CpuId> cpus = power_cpus_in_sysfs("/sys");
    return cpus.empty() ? std::nullopt : std::optional(cpus.front());
}

std::string detect_power_hypervisor() {
    std::error_code missing;
    return std::filesystem::exists("/sys/firmware/devicetree/base/ibm,partition-name", missing)
               ? "PowerVM or KVM"
               : "";
}

/// An event's further codes are NAME_ALT, NAME_ALT2 and so on.
std::string plain_power_name(std::string key) {
    const std::size_t alt = key.rfind("_ALT");
    if (alt != std::string::npos && std::ranges::all_of(key.substr(alt + 4), is_digit)) {
        key.resize(alt);
    }
    return key;
}

} // namespace

constinit const Target power_target{
    .name = "power",
    .title = "POWER",
    .vendors = power_vendors,
    .code_form = CodeForm::number,
    .counter_bits = 0xf0000,
    .is_core_pmu = [](std::string_view pmu) { return pmu == "cpu"; },
    .parse_id = parse_power_id,
    .print_id = print_power_id,
    .detect_cpu = detect_power_cpu,
    .cpus_in_sysfs = power_cpus_in_sysfs,
    .detect_hypervisor = detect_power_hypervisor,
    .plain_name = plain_power_name};

} // namespace evcheck::hardware
