// What there is to say about a code that was decoded.
#pragma once

#include "eventdb/decode.hpp"
#include "validator/commands/explain.hpp"

namespace evcheck {

/// What 'explain' finds in the code, and a note with the nearest names if it has none.
std::vector<Finding> findings_about_code(commands::Explainer& explainer, const Pmu& layout,
                                         const CpuId& cpu, const Decoded& decoded);

} // namespace evcheck
