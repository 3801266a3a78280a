// The answers of encode, decode and list, for a terminal.
#pragma once

#include "results/match_json.hpp"
#include "results/style.hpp"

namespace evcheck {

/// One answer where the sources agree, and each with its difference where they do not.
std::string render_lookup(const Lookup& lookup, const Database& database, const Style& style);

/// For a name without a match on `cpus`: the CPUs that have it, by encoding, or the nearest names.
std::string render_unknown(const Lookup& lookup, const std::vector<CpuId>& cpus,
                           const Database& database);

std::string render_decoding(const Decoding& decoding, const Database& database, const Style& style);

/// What a code without a name here is on other CPUs; empty if it is nothing there either.
std::string render_other_meanings(const Lookup& code);

/// Each name once for each encoding that it has, with its sources and description.
std::string render_list(const std::vector<Match>& matches, const Database& database,
                        const Style& style);

} // namespace evcheck
