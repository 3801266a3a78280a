// A group, preset or metric in the names and encodings of its events.
#pragma once

#include "eventdb/derived/binder.hpp"

namespace evcheck::derived {

/// One event that has to be counted.
struct Counted {
    std::string name;
    std::vector<std::string> counters; // LIKWID's
    Bound bound;
    std::string perf;
};

/// One quantity, with event names for its variables and other metrics written out.
struct Figure {
    std::string name;
    std::string unit;
    std::string formula;
};

struct Answer {
    std::string query;
    Place place;
    std::vector<CpuId> cpus; // those asked about
    std::vector<Figure> figures;
    std::vector<Counted> events;
    std::string command; // perf stat for the events that perf can count; empty if there is none
};

/// The definitions in force on one of `cpus`, in the order of loading.
std::vector<Place> definitions_for(const Database& database, const std::vector<CpuId>& cpus);

/// Those of that name in any letter case, or else the members of that metric group.
std::vector<Place> find_definitions(const Database& database, const std::vector<CpuId>& cpus,
                                    std::string_view name);

/// The formula of a preset or metric in event names; empty if it could not be read.
std::string in_event_names(const Place& place);

Answer answer_for(Binder& binder, const Place& place, const std::vector<CpuId>& cpus,
                  std::string query);

} // namespace evcheck::derived
