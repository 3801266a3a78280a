// The documents of encode, decode and list.
#pragma once

#include "eventdb/decode.hpp"
#include "validator/finding.hpp"

namespace evcheck {

/// What a name, or a pattern of names, led to.
struct Lookup {
    std::string query;
    std::vector<Match> matches;
    // Where there is no match:
    std::vector<Match> elsewhere; // on other CPUs
    std::vector<std::string> nearest_names;
};

/// What a code is on one CPU and PMU.
struct Decoding {
    std::string query;
    std::vector<CpuId> cpus;
    Decoded decoded;
};

std::string lookups_json(std::string_view command, const std::vector<Lookup>& lookups,
                         const Database& database);
/// With the warnings about the entries that were found.
std::string lookups_json(std::string_view command, const std::vector<Lookup>& lookups,
                         const std::vector<Finding>& findings, const Database& database);
std::string decodings_json(const std::vector<Decoding>& decodings,
                           const std::vector<Finding>& findings, const Database& database);

/// With what the codes that have no name here are on other CPUs, as `elsewhere` of each.
std::string decodings_json(const std::vector<Decoding>& decodings,
                           const std::vector<Lookup>& unnamed, const std::vector<Finding>& findings,
                           const Database& database);

/// "0-3", "fixed 1", "free-running"; empty if the table does not say.
std::string describe_counters(const Counters& counters);
/// "no", "yes", "only"; empty if the table does not say.
std::string_view to_string(Pebs pebs);

} // namespace evcheck
