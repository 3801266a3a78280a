// What a code would be, had its writer made one of the usual slips.
#pragma once

#include "validator/commands/listing.hpp"
#include "validator/commands/used_event.hpp"

namespace evcheck::commands {

struct Slip {
    std::string_view rule;
    RawConfig raw; // what was meant
    std::string cause;
    /// Many codes happen to be a listed one in this way, so it takes a name to bear it out.
    bool far_fetched = false;
};

/// Whether or not a table lists the results.
std::vector<Slip> possible_slips(const UsedEvent& event, const Selection& selection,
                                 const Listing& listing);

} // namespace evcheck::commands
