// The JSON of many results, piece by piece: as one tree it would take gigabytes.
#pragma once

#include "eventdb/support/json.hpp"
#include "experiments/result.hpp"

#include <functional>

namespace evcheck {

/// Gives `write` the text of results_to_json(), followed by the members of the object `more`.
void write_results_json(const std::vector<Result>& results, std::string_view command,
                        const Json& more, const std::function<void(std::string_view)>& write);

} // namespace evcheck
