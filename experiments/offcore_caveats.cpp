#include "experiments/offcore_caveats.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/pmu_facts.hpp"

namespace evcheck {

std::uint64_t l3_hit_bits(const CpuId& cpu) {
    std::uint64_t bits = 0;
    for (const OffcoreBit& bit : offcore_bits(cpu)) {
        bits |= bit.name == "L3_HIT" ? std::uint64_t{1} << bit.bit : 0;
    }
    return bits;
}

std::uint64_t untried_snoop_bits(const CpuId& cpu, std::uint64_t offcore_value) {
    const auto snoops = hardware::trait({cpu, "cpu"}, hardware::Trait::offcore_unsure_snoops);
    return offcore_value == 0 ? 0 : snoops.value_or(0) & ~offcore_value;
}

} // namespace evcheck
