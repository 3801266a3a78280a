// Which entries are the same event where a code is one number, as on Arm and POWER.
#pragma once

#include "validator/catalog.hpp"

namespace evcheck {

/// Whether the book's entries are a core's, and have such codes.
bool is_numbered(const Book& book);

/// The key without what the book's source or the architecture's tables spell in their own way.
std::string numbered_key(const Book& book, std::string_view key);

/// Whether some code of the one entry selects what some code of the other does.
bool share_a_code(const Entry& a, const Entry& b);

/// The entry of a better book to compare this one with. Null if there is none, or if the two may
/// be two codes of one event.
const Entry* numbered_counterpart(const Platform& platform, const Entry& entry);

/// Whether a table that is independent of the entry's gives its CPU the same name and code.
bool is_backed(const Catalog& catalog, const Entry& entry);

} // namespace evcheck
