// Runs the rules about groups, presets and metrics.
#pragma once

#include "eventdb/database.hpp"
#include "validator/derived/reach.hpp"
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

class FormulaLint {
public:
    /// Checks all sheets. `cpus`, unless empty, narrows what is reported.
    FormulaLint(const Database& database, const std::vector<CpuId>& cpus,
                const std::function<bool(std::string_view rule)>& is_reported);

    /// Adds its findings to those about the tables, and says whom each reaches.
    void add_to(std::vector<Finding>& findings) &&;

private:
    std::optional<Uses> uses_; // nothing if there is no sheet
    std::vector<Finding> findings_;
};

} // namespace evcheck::derived
