// From an encoding to its names.
#pragma once

#include "eventdb/resolve.hpp"

namespace evcheck {

struct NearName {
    const Event* event = nullptr;
    std::string difference; // "umask 0x3f, not 0x3e"
};

struct Decoded {
    std::string pmu;
    RawConfig raw; // without the control bits
    std::vector<Match> names;
    std::vector<NearName> nearest; // only where there is no name
};

/// Also names an offcore value that no entry has whole, from its request and response parts.
Decoded decode(const Database& database, const CpuId& cpu, std::string_view pmu, RawConfig raw);

/// The names of a spec with PMU terms: "cpu_atom/l2_request.miss/", "cpu/event=0x24,umask=0x3f/".
std::vector<Match> find_by_terms(const Database& database, const std::vector<CpuId>& cpus,
                                 const EventSpec& spec);

/// How `other` departs from `base`, field by field: "umask 0xc2, not 0x42".
std::string describe_difference(const RawConfig& other, const RawConfig& base, const Pmu& pmu,
                                const CpuId& cpu);

} // namespace evcheck
