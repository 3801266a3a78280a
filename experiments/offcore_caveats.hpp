// Ways in which a right offcore value can miss reads of DRAM, for the planner and the judges alike.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <cstdint>

namespace evcheck {

/// The supplier bits of L3 hits. They respond to reads of DRAM whose lines were prefetched into the
/// L3.
std::uint64_t l3_hit_bits(const CpuId& cpu);

/// The snoop bits that the value lacks, on a CPU where it is unconfirmed which of them a read of
/// DRAM reports. 0 elsewhere, and for an event without an offcore value.
std::uint64_t untried_snoop_bits(const CpuId& cpu, std::uint64_t offcore_value);

} // namespace evcheck
