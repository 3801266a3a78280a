// Tells new findings from those that an earlier run already had.
#pragma once

#include "validator/finding.hpp"

#include <map>

namespace evcheck {

class Baseline {
public:
    explicit Baseline(const std::vector<Finding>& accepted);

    /// Whether the baseline has this finding, or all of its faulty entries with these values, at
    /// this severity or a worse one. So correcting one of many entries brings nothing new.
    bool knows(const Finding& finding) const;

private:
    std::map<std::string, Severity> by_id_;
    std::map<std::string, Severity> by_entry_;
};

/// The finding with only what a Baseline needs, and its message: no lines, folders or versions.
Finding stripped_for_baseline(const Finding& finding);

} // namespace evcheck
