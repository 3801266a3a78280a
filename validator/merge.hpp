// One root cause is one finding, however many rules, entries and models show it.
#pragma once

#include "validator/observation.hpp"

namespace evcheck {

/// The findings, worst first.
std::vector<Finding> merge_observations(const Catalog& catalog,
                                        std::deque<Observation> observations);

} // namespace evcheck
