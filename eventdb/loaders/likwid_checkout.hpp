// What a checkout of LIKWID says about its lists: their models, and the counters that exist.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/loaders/c/preprocessor.hpp"

#include <set>

namespace evcheck::loaders {

using CounterNames = std::set<std::string, std::less<>>;

struct LikwidListUse {
    std::vector<CpuId> cpus;
    std::string counter_map; // the array's name; empty if LIKWID extends the map at run time
};

/// By the list's file name. `includes` is src/includes. Empty if there is no src/perfmon.c that
/// can be followed.
std::map<std::string, LikwidListUse> read_likwid_models(const std::string& includes,
                                                        const std::vector<CpuId>& cpus,
                                                        const c::Sources::Reader& reader);

/// The names in a counter map; empty if it cannot be found.
CounterNames read_likwid_counters(const std::string& includes, const std::string& counter_map,
                                  const c::Sources::Reader& reader);

/// The counters of the list at `path`, where it lies in a checkout; else empty.
CounterNames counters_of_likwid_list(const std::string& path, const CpuId& cpu);

} // namespace evcheck::loaders
