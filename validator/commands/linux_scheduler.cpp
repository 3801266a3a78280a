#include "validator/commands/linux_scheduler.hpp"

#include "eventdb/extra_registers.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace evcheck::commands {

bool linux_places(std::span<const Demand> demands, unsigned most_general) {
    constexpr std::uint64_t even_counters = 0x55555555;
    std::vector<Demand> ordered(demands.begin(), demands.end());
    for (Demand& demand : ordered) {
        demand.counters &= demand.needed == 2 ? even_counters : ~std::uint64_t{0};
    }
    std::ranges::stable_sort(ordered, {},
                             [](const Demand& demand) { return std::popcount(demand.counters); });
    std::uint64_t used = 0;
    unsigned general = 0;
    for (const Demand& demand : ordered) {
        const std::uint64_t free =
            demand.counters & ~used & (demand.needed == 2 ? ~used >> 1 : ~used);
        const std::uint64_t fixed = free >> first_fixed_counter << first_fixed_counter;
        if (free == 0 || (fixed == 0 && ++general > most_general)) {
            return false;
        }
        used |= std::uint64_t{demand.needed == 2 ? 3U : 1U}
                << std::countr_zero(fixed != 0 ? fixed : free);
    }
    return true;
}

bool linux_shares_registers(const hardware::Unit& unit, const std::vector<RawConfig>& events) {
    const auto& registers = extra_registers(unit.cpu, unit.pmu);
    std::map<std::uint64_t, std::uint64_t> values; // by MSR
    return !registers || std::ranges::all_of(events, [&](const RawConfig& raw) {
        const auto takes = [&](const ExtraRegister& extra) {
            return values.try_emplace(extra.msr, raw.config1).first->second == raw.config1;
        };
        const ExtraRegister* own = find_extra_register(unit.cpu, unit.pmu, raw.config);
        return own == nullptr || takes(*own) ||
               std::ranges::any_of(*registers, [&](const ExtraRegister& other) {
                   return own->kind == ExtraKind::offcore && other.kind == own->kind &&
                          (raw.config1 & ~other.valid_mask) == 0 && takes(other);
               });
    });
}

} // namespace evcheck::commands
