// perf's PMU terms, applied as perf applies them.
#pragma once

#include "eventdb/event_spec.hpp"
#include "eventdb/pmu.hpp"

namespace evcheck {

/// Sets config, config1 or config2, or ORs a value into a format field. Returns false, and changes
/// nothing, for any other term. Throws UsageError for a value that is no number or too large.
bool apply_term(RawConfig& raw, const Term& term, const Pmu& pmu);

/// For a kernel alias or a filter, in which every term must be one of those. Throws UsageError.
RawConfig config_of_terms(std::string_view terms, const Pmu& pmu);

/// The message for a term that the PMU lacks, with those it has.
std::string unknown_term_message(const Term& term, const Pmu& pmu);

} // namespace evcheck
