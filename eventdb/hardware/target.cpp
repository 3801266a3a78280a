#include "eventdb/hardware/target.hpp"

#include "eventdb/pmu.hpp"

#include <algorithm>
#include <array>

namespace evcheck {

std::span<const hardware::Target* const> hardware::targets() {
    static constexpr std::array all{&x86_target, &arm64_target, &power_target};
    return all;
}

const hardware::Target& hardware::target_of(const CpuId& cpu) {
    for (const Target* target : targets()) {
        if (std::ranges::count(target->vendors, cpu.vendor, &VendorWord::vendor) != 0) {
            return *target;
        }
    }
    return *targets().front();
}

Vendor hardware::vendor_in(std::string_view name) {
    for (const Target* target : targets()) {
        for (const auto& [vendor, word] : target->vendors) {
            if (name.starts_with(word)) {
                return vendor;
            }
        }
    }
    return Vendor::intel;
}

std::vector<CpuId> hardware::cpus_in_sysfs(const std::string& root) {
    for (const Target* target : targets()) {
        if (std::vector<CpuId> cpus = target->cpus_in_sysfs(root); !cpus.empty()) {
            return cpus;
        }
    }
    return {};
}

std::string_view hardware::table_pmu(const CpuId& cpu, std::string_view pmu) {
    const Target& target = target_of(cpu);
    const bool is_only_core =
        pmu == "cpu" || (target.hybrid_pmus.empty() && target.is_core_pmu(pmu));
    return is_only_core ? target.core_pmu : pmu_kind(pmu);
}

std::uint64_t hardware::without_control_bits(std::uint64_t config, const CpuId& cpu,
                                             std::string_view pmu) {
    return is_core_pmu(pmu) ? config & ~target_of(cpu).control_bits : config;
}

bool hardware::has_numbered_events(const CpuId& cpu) {
    return target_of(cpu).code_form == CodeForm::number;
}

bool hardware::select_alike(const CpuId& cpu, std::uint64_t a, std::uint64_t b) {
    const std::uint64_t counter = target_of(cpu).counter_bits;
    return a == b || (a & ~counter) == b || a == (b & ~counter);
}

bool is_core_pmu(std::string_view pmu) {
    return pmu == "cpu" || std::ranges::any_of(hardware::targets(), [&](const auto* target) {
               return target->is_core_pmu(pmu);
           });
}

std::string to_string(const CpuId& cpu) {
    return hardware::target_of(cpu).print_id(cpu);
}

std::vector<std::string> to_strings(const std::vector<CpuId>& cpus) {
    std::vector<std::string> texts(cpus.size());
    std::ranges::transform(cpus, texts.begin(), [](const CpuId& cpu) { return to_string(cpu); });
    return texts;
}

std::optional<CpuId> parse_cpu_id(std::string_view text) {
    for (const hardware::Target* target : hardware::targets()) {
        if (const auto cpu = target->parse_id(text)) {
            return cpu;
        }
    }
    return std::nullopt;
}

CpuId host_cpu() {
    for (const hardware::Target* target : hardware::targets()) {
        if (const auto cpu = target->detect_cpu()) {
            return *cpu;
        }
    }
    return {};
}

} // namespace evcheck
