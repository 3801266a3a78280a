// A table's entry as each tool wants it written.
#pragma once

#include "eventdb/resolve.hpp"

namespace evcheck {

/// The CPU whose layouts describe the match.
CpuId layout_cpu(const Match& match);

/// PMU terms, with the match's modifiers. Empty for an entry that perf cannot select.
std::string perf_spelling(const Match& match, const Database& database);
/// "r3f24:u", where a raw code says it all.
std::optional<std::string> perf_raw_spelling(const Match& match, const Database& database);

/// For likwid-perfctr -g: a LIKWID entry's own name, or the generic form of another source's core
/// event. Empty where there is neither.
std::string likwid_spelling(const Match& match);

} // namespace evcheck
