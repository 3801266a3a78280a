// Whether two tables' entries for one event count the same thing.
#pragma once

#include "validator/catalog.hpp"

namespace evcheck {

enum class Likeness {
    same,
    equivalent, // other bits, same count
    different,
    unknown, // one of them cannot be placed in the registers
};

struct Comparison {
    Likeness likeness = Likeness::same;
    std::string_view reason; // why they are equivalent
};

Comparison compare_entries(const Entry& reference, const Entry& copy);

/// The code that `copy` should have to agree with `reference`. What the reference leaves to the
/// user, such as a filter, stays as it is.
Code corrected_code(const Entry& reference, const Entry& copy);

/// Whether this core ignores edge detection unless there is a counter mask.
bool edge_needs_cmask(const Book& book);

/// The copy has an ordinary event's umask as an offcore value.
bool is_misflagged_as_offcore(const Entry& copy, const Entry& reference);

} // namespace evcheck
