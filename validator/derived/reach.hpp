// Which groups, presets and metrics a finding spoils.
#pragma once

#include "eventdb/derived/binder.hpp"
#include "validator/finding.hpp"

namespace evcheck::derived {

struct Use {
    Place user;
    const Event* entry = nullptr; // or else
    Place reference;
};

/// By the name of what is used.
using Uses = std::unordered_map<std::string_view, std::vector<Use>>;

Uses uses_of(Binder& binder, const std::vector<Place>& places);

/// Gives each error and warning the users that count with what it finds at fault, directly or
/// through another preset or metric, and names them in its message.
void add_reach(const Uses& uses, std::vector<Finding>& findings);

/// Of the findings of lint, the errors and warnings that are about one of `places` or reach it.
std::vector<Finding> defects_of(const std::vector<Place>& places,
                                const std::vector<Finding>& findings);

} // namespace evcheck::derived
