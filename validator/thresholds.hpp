// The thresholds that names spell out.
#pragma once

#include "validator/catalog.hpp"

namespace evcheck {

/// A number in an entry's name, and the place in its code that should hold it.
struct NamedThreshold {
    std::uint64_t named = 0;
    std::uint64_t encoded = 0;
    Code corrected;
};

/// For core events named like CYCLES_GE_4, LOAD_LATENCY_GT_32 and LATENCY_GE_16.
std::optional<NamedThreshold> named_threshold(const Entry& entry);

} // namespace evcheck
