// What took the place of another CPU's event on this one.
#pragma once

#include "eventdb/event.hpp"

#include <span>

namespace evcheck {

/// The entries of `here` that come closest to `foreign`, the best first, each name once: the same
/// name in today's words, else those that data/counterparts.txt pairs with it, else those that
/// share its rarer words. Empty if none is close.
std::vector<const Event*> successors_of(const Event& foreign, std::span<const Event* const> here);

} // namespace evcheck
