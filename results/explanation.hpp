// The answer of 'evcheck explain', for a terminal and as JSON.
#pragma once

#include "eventdb/support/json.hpp"
#include "results/style.hpp"
#include "validator/commands/explain.hpp"

namespace evcheck {

/// Wrapped at 80 columns, except for a corrected command, which stays one line to paste.
std::string render_explanation(const commands::Explanation& explanation, const Style& style = {});
Json explanation_to_json(const commands::Explanation& explanation);

} // namespace evcheck
