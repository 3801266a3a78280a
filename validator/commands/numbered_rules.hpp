// The command rules for CPUs whose codes are one number, as on Arm and POWER.
#pragma once

#include "validator/commands/review.hpp"

namespace evcheck::commands {

/// The PMU that an event names. Returns whether that has settled the event.
bool check_pmu_name(Review& review, const UsedEvent& event);

/// Takes the place of the rules about encodings, precise events, groups and counters.
void check_numbered_events(Review& review);

} // namespace evcheck::commands
