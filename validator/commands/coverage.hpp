// What the rules did not examine. Everything is in that state until something here vouches for it.
#pragma once

#include "validator/commands/review.hpp"

namespace evcheck::commands {

/// Each item says what was not checked, and if something would let it be, what.
std::vector<std::string> unexamined_parts(const Review& review);

} // namespace evcheck::commands
