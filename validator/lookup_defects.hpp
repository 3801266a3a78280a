// What a lookup must say of an entry that the table rules find wrong.
#pragma once

#include "eventdb/resolve.hpp"
#include "validator/finding.hpp"

namespace evcheck {

/// Runs the table rules on what a lookup has loaded, at most once, and only when a match gives
/// cause: most lookups must not pay for them.
class LookupDefects {
public:
    explicit LookupDefects(const Database& database) : database_(&database) {}

    /// A warning for each wrong entry among the matches of one name, with the right value.
    std::vector<Finding> of(const std::vector<Match>& matches);

private:
    const Database* database_;
    std::optional<std::vector<Finding>> defects_;
};

} // namespace evcheck
