// What three general rules look for in codes that are one number. Such a table has no families.
#pragma once

#include "validator/observation.hpp"

namespace evcheck {

/// For duplicate-encoding: two events have one code.
void check_shared_numbers(const Catalog& catalog, const Book& book, Observations& out);
/// For lone-departure: the maker's other cores give the name another code.
void check_moved_numbers(const Catalog& catalog, const Book& book, Observations& out);
/// For parallel-family: a word in a name changes the code in one way, except here.
void check_parallel_numbers(const Catalog& catalog, const Book& book, Observations& out);

} // namespace evcheck
