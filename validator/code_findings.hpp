// What there is to say about a code that was decoded.
#pragma once

#include "eventdb/decode.hpp"
#include "validator/finding.hpp"

namespace evcheck {

std::vector<Finding> findings_about_code(const Database& database, const CpuId& cpu,
                                         const std::string& query, const Decoded& decoded);

} // namespace evcheck
