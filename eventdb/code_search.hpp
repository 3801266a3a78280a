// Loads, of every CPU's tables, only the entries that could have one of a few codes.
#pragma once

#include "eventdb/database.hpp"

#include <bitset>
#include <set>

namespace evcheck {

struct CodeSearch {
    std::bitset<256> events;                 // by the low byte of the event code
    std::set<std::string, std::less<>> pmus; // their kinds

    /// `raw` is for the PMU with this layout, or for that kind of PMU on any other CPU.
    void add(const RawConfig& raw, const Pmu& layout);
    /// One core PMU stands for all.
    bool covers(std::string_view pmu) const;
    bool is_on_uncore() const;
    bool includes(const CodeSearch& other) const;
};

/// As load_database() with `all_cpus`, but entries that the search cannot find may be left out.
Database load_for_codes(LoadRequest request, const CodeSearch& search);

} // namespace evcheck
