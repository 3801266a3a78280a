// What the words of an entry's name or description give away. The words are in data/hints.txt.
#pragma once

#include "eventdb/event.hpp"

namespace evcheck {

/// In the order of the file's rows.
enum class Hint { alias, deprecated, clock, condition, whole, ring, derived };

/// The hint's words in names.
const std::vector<std::string_view>& phrases_for(Hint hint);
/// Whether the name holds one of those words, or the description fits the hint's pattern.
bool hints_at(const Event& event, Hint hint);

} // namespace evcheck
