// Runs the table rules.
#pragma once

#include "eventdb/database.hpp"
#include "validator/finding.hpp"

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

} // namespace evcheck
