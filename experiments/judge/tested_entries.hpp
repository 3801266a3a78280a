#pragma once

#include "experiments/result.hpp"

#include <map>

namespace evcheck {

/// How many entries of each source got a pass or a fail. evcheck's own recipes are no entries.
std::map<Source, std::size_t> tested_entries(const Result& result);

} // namespace evcheck
