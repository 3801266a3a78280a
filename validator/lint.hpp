// Runs the table rules.
#pragma once

#include "eventdb/database.hpp"
#include "validator/finding.hpp"

#include <functional>

namespace evcheck {

/// How many of one source's entries had a second opinion.
struct SourceCoverage {
    Source source = Source::intel;
    std::size_t tables = 0;
    std::size_t entries = 0;
    std::size_t with_second_source = 0;  // an independent table names it for the same CPU
    std::size_t with_relatives_only = 0; // only tables of related models name it
};

struct LintResult {
    std::vector<Finding> findings; // worst first
    std::vector<SourceCoverage> coverage;
    std::vector<CpuId> single_source_cpus; // no two independent sources cover these
};

/// Every table of the database is evidence. `cpus`, unless empty, narrows what is reported.
LintResult lint(const Database& database, const std::vector<CpuId>& cpus = {});
/// The same for the rules that `is_reported` accepts, so that no other rule speaks in their place.
/// What the others suspect still helps to tell which of two tables is wrong.
LintResult lint(const Database& database, const std::vector<CpuId>& cpus,
                const std::function<bool(std::string_view rule)>& is_reported);

} // namespace evcheck
