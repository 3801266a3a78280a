// Runs the rules about groups, presets and metrics.
#pragma once

#include "eventdb/database.hpp"
#include "validator/finding.hpp"

#include <functional>
#include <span>

namespace evcheck::derived {

struct Inspection;

struct FormulaRule {
    std::string_view name;
    std::string_view summary;
    void (*check)(const Inspection&) = nullptr; // null if the loaders find the faults
};

std::span<const FormulaRule> formula_rules();

/// Adds the findings about all sheets to those about the tables, and says whom each reaches.
/// `cpus`, unless empty, narrows what is reported.
void add_formula_findings(const Database& database, const std::vector<CpuId>& cpus,
                          const std::function<bool(std::string_view rule)>& is_reported,
                          std::vector<Finding>& findings);

} // namespace evcheck::derived
