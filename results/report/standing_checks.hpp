// Which of a host's checks still stand after a later run.
#pragma once

#include "results/report/saved_result.hpp"

namespace evcheck {

struct StandingCheck {
    const SavedResult* result = nullptr;
    const Check* check = nullptr;

    bool operator==(const StandingCheck&) const = default;
};

/// Both lists are of one host and one experiment. Only a pass or a failure replaces a pass or a
/// failure, and a skipped check replaces nothing that was measured.
std::vector<StandingCheck> still_standing(const std::vector<StandingCheck>& earlier,
                                          const std::vector<StandingCheck>& later);

} // namespace evcheck
