// The answer of 'evcheck explain' for all the commands of a line or a script.
#pragma once

#include "results/explanation.hpp"
#include "validator/commands/script.hpp"

namespace evcheck {

std::string render_script_explanation(const commands::ScriptExplanation& script,
                                      const Style& style = {});
Json script_explanation_to_json(const commands::ScriptExplanation& script);

} // namespace evcheck
