// What every table rule needs.
#pragma once

#include "eventdb/support/text.hpp"
#include "validator/names.hpp"
#include "validator/observation.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {

struct Majority {
    std::uint64_t value = 0;
    std::size_t count = 0;
};

/// The value that more than half of `values` have, if there is one.
std::optional<Majority> majority_of(const std::vector<std::uint64_t>& values);
/// The same for one field of the programmable entries.
std::optional<Majority> majority_of(const Entries& entries, Field field);

/// Whether the entry is named as the sum of its family.
bool is_whole(const Entry& entry);
/// Whether a programmable core event has event code 0, which only stands for a fixed counter.
bool has_placeholder(const Entry& entry);
/// The vendor's core tables keep to the patterns of their families. Elsewhere a break of one is
/// only a guess, and so a note.
Severity for_broken_pattern(const Entry& entry);
/// How many entries must give an offcore term one value to settle what it means.
std::size_t fewest_users(OffcorePart part);

/// A warning, but only a note if an independent table has the entry just so. For rules that go by
/// patterns, which hardware is free to break.
Severity unless_confirmed(const Catalog& catalog, const Entry& entry);

} // namespace evcheck
