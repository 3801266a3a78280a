// What a code would be, had its writer made one of the usual slips.
#pragma once

#include "validator/commands/listing.hpp"
#include "validator/commands/used_event.hpp"

namespace evcheck::commands {

struct Slip {
    std::string_view rule;
    RawConfig raw; // what was meant
    std::string cause;
};

/// Whether or not a table lists the results.
std::vector<Slip> possible_slips(const UsedEvent& event, const Selection& selection,
                                 const Listing& listing);

} // namespace evcheck::commands
