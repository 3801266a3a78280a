// The part of a bug report that gives the counts.
#pragma once

#include "results/report/bug_case.hpp"
#include "results/report/letter.hpp"

namespace evcheck {

/// Adds nothing if there are none. Checks that only repeat one another are given once.
void add_measurements(const BugCase& bug, Letter& letter);

} // namespace evcheck
