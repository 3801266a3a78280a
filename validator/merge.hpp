// One root cause is one finding, however many rules, entries and models show it.
#pragma once

#include "validator/observation.hpp"

namespace evcheck {

/// The findings, worst first. Where several rules see one fault, the worst speaks, and among equals
/// the first in `by_rule`. `cpus`, unless empty, keeps only the findings that touch them.
std::vector<Finding> merge_observations(const Catalog& catalog, std::vector<Observations>& by_rule,
                                        const std::vector<CpuId>& cpus);

} // namespace evcheck
