// What encode and list say about groups, presets and metrics.
#pragma once

#include "eventdb/derived/answer.hpp"
#include "results/style.hpp"
#include "validator/finding.hpp"

namespace evcheck {

struct DerivedLookup {
    derived::Answer answer;
    std::vector<Finding> defects;
};

std::string render_derived(const DerivedLookup& lookup, const Style& style);

/// One line for each.
std::string render_derived_list(const std::vector<derived::Place>& places, const Style& style);

/// How many were checked, and how many only in part; empty if there are none.
std::string render_formula_coverage(const Database& database, const std::vector<CpuId>& cpus);

/// The document of encode or list, with these under "derived" and their queries no longer unknown.
std::string with_derived(const std::string& document, const std::vector<DerivedLookup>& lookups);

} // namespace evcheck
