// What 'evcheck fix' says beside its patch.
#pragma once

#include "validator/fix/plan.hpp"

namespace evcheck {

/// What was left out and why, and the totals. `elsewhere` counts the errors in other folders.
std::string render_fix_summary(const fix::Plan& plan, std::size_t elsewhere, bool is_written);

std::string fix_json(const fix::Plan& plan, const std::string& patch,
                     const std::vector<Finding>& errors, bool is_written);

} // namespace evcheck
