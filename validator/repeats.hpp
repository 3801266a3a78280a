// Several rules may see one fault. This keeps one observation of it.
#pragma once

#include "validator/observation.hpp"

namespace evcheck {

using Group = std::vector<Observation*>;

/// The errors come first. Each has gained the witnesses and values of those that it stands for.
Group distinct_observations(const Catalog& catalog, std::vector<Observations>& by_rule);

/// Leaves `cpus` sorted, with each CPU once.
void add_cpus(std::vector<CpuId>& cpus, const std::vector<CpuId>& more);
bool overlap(const std::vector<CpuId>& a, const std::vector<CpuId>& b);

} // namespace evcheck
