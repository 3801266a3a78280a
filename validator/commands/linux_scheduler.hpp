// How Linux puts events on counters (perf_assign_events in arch/x86/events/core.c). It never moves
// an event that it has placed, so it can fail where another order would fit.
#pragma once

#include "eventdb/event.hpp"
#include "validator/commands/counter_fit.hpp"

#include <span>

namespace evcheck::commands {

/// Whether all get a counter, with at most `most_general` of them on general ones.
bool linux_places(std::span<const Demand> demands, unsigned most_general = first_fixed_counter);

/// Whether each event finds its own extra register free or equal, or else the other offcore one.
bool linux_shares_registers(const hardware::Unit& unit, const std::vector<RawConfig>& events);

} // namespace evcheck::commands
