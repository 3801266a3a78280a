#pragma once

#include "validator/table_diff.hpp"

namespace evcheck::derived {

/// Adds the groups, presets and metrics that were changed, removed or added. Formulas are compared
/// in event names, so moving an event to another counter is no change.
void add_formula_changes(const Database& before, const Database& after,
                         const std::vector<CpuId>& cpus, TableDiff& diff);

} // namespace evcheck::derived
