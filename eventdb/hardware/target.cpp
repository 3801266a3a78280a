#include "eventdb/hardware/target.hpp"

#include "eventdb/event.hpp"

#include <algorithm>
#include <array>

namespace evcheck {

std::span<const hardware::Target* const> hardware::targets() {
    static constexpr std::array all{&x86_target};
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

bool is_core_pmu(std::string_view pmu) {
    return std::ranges::any_of(hardware::targets(),
                               [&](const auto* target) { return target->is_core_pmu(pmu); });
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
