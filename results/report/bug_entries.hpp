// The parts of a bug report that list table entries.
#pragma once

#include "results/report/bug_case.hpp"
#include "results/report/letter.hpp"

namespace evcheck {

/// The one count that subject, text and list share. A name that several tables repeat counts once.
std::size_t count_entries(const BugCase& bug);

/// How many of count_entries() have a right value.
std::size_t count_corrected_entries(const BugCase& bug);

/// Every suspect entry, each with its own right value if one is known.
void add_entries(const BugCase& bug, Letter& letter);

/// What the other tables and Linux say.
void add_other_evidence(const BugCase& bug, Letter& letter);

} // namespace evcheck
