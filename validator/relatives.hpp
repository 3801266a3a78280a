// What the tables of related models say about an event.
#pragma once

#include "validator/catalog.hpp"

namespace evcheck {

/// Whether `other` is the best table of another model whose events `book` should resemble: a core
/// of the same line, or the uncore of the same generation.
bool are_related(const Book& book, const Book& other);

/// Entries for one event in related books.
struct Relatives {
    Entries peers;   // of the same core design
    Entries earlier; // of the nearest earlier design that has the event
    Entries later;

    bool empty() const { return peers.empty() && earlier.empty() && later.empty(); }
};

/// Those of `candidates` that are related to the entry.
Relatives relatives_among(const Entry& entry, const Entries& candidates);

} // namespace evcheck
