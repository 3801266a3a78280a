// What cannot be established on a CPU, from its architecture's limits.txt.
#pragma once

#include "eventdb/cpu_id.hpp"

namespace evcheck {

enum class Limit {
    offcore_uncore, // the experiment does not apply
    bit_sweep,      // likewise
    zero_count,     // a core event may count nothing although its code is right
    precise,        // that a precise event opens and samples shows nothing
};

/// The reason, for the user; empty if the CPU has no such limit.
std::string reason_for(Limit limit, const CpuId& cpu);

} // namespace evcheck
