// Which events count DRAM reads on a CPU: data/recipes.ini, and the user's own files.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text_file.hpp"

#include <cstdint>

namespace evcheck {

inline constexpr double default_tolerance = 0.05;

/// Event specs whose counts are added.
struct EventSum {
    std::vector<std::string> specs;
    std::string name; // what the tables call the first
    unsigned line = 0;
};

struct Recipe {
    std::string name;
    Location location;
    std::vector<CpuId> cpus;

    EventSum local;
    EventSum remote;
    EventSum other_cluster; // another node of the same socket
    EventSum controllers;
    EventSum home_agents;
    std::optional<unsigned> boxes; // the most controllers that a socket has

    std::uint64_t read_bits = 0;     // offcore request bits without which data reads go uncounted
    std::uint64_t supplier_bits = 0; // offcore bits that say who answered
    bool always_write_allocates = false;
    double tolerance = default_tolerance;
    std::string experimental; // the unconfirmed fact that it rests on

    bool covers(const CpuId& cpu) const;
};

/// Throws FileError.
std::vector<Recipe> parse_recipes(const TextFile& file);

/// Those of the files, then the built-in ones. Throws FileError.
std::vector<Recipe> load_recipes(const std::vector<std::string>& paths);

/// The first that covers the CPU, or null.
const Recipe* find_recipe(const std::vector<Recipe>& recipes, const CpuId& cpu);

} // namespace evcheck
