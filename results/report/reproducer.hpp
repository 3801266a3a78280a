// Commands that show the suspect entries with nothing but the recipient's own tools and files.
#pragma once

#include "results/report/bug_case.hpp"
#include "results/report/letter.hpp"

namespace evcheck {

/// May load the installed libpfm4, to encode an entry that was saved without its codes.
void add_reproducer(const BugCase& bug, Letter& letter);

} // namespace evcheck
