// Puts corrected commands back into the script that they came from.
#pragma once

#include "validator/commands/shell/calls.hpp"
#include "validator/commands/shell/edits.hpp"

#include <map>

namespace evcheck::commands {

using CallEdits = std::map<std::size_t, std::set<shell::Edit>>;

/// `fixes` has a corrected command for some of the calls, by their place. The edited script is read
/// again; a call is left out if it does not become its fix, or if its edits change another call.
CallEdits verified_edits(std::string_view script, const std::vector<shell::Call>& calls,
                         const std::map<std::size_t, std::string>& fixes);

std::set<shell::Edit> all_edits(const CallEdits& edits);

} // namespace evcheck::commands
