// The named parts of which a table builds its offcore values.
#pragma once

#include "validator/catalog.hpp"

namespace evcheck {

/// "DEMAND_RFO" and "L3_HIT_SNOOP_HITM" of "OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM", as name_key()s.
struct OffcoreName {
    std::string request;
    std::string response;
};

/// Nothing for a name that does not set the two apart.
std::optional<OffcoreName> split_offcore_name(const Entry& entry);

/// The bits of the register that hold one part on this book's cores.
std::uint64_t offcore_part_mask(const Book& book, OffcorePart part);

/// A request or response as one book defines it.
struct NamedTerm {
    std::string key; // in the words that all dialects share
    std::string name;
    OffcorePart part = OffcorePart::request;
    std::uint64_t value = 0;
    const Table* table = nullptr;
    unsigned line = 0;
    Entries entries;        // that have this name and value
    bool is_listed = false; // a matrix row or a libpfm4 umask; else taken from the entries' names
};

/// The listed terms, then each name that the entries use, with the value that most of them give it.
std::vector<NamedTerm> offcore_terms_of(const Book& book);

/// The `key` of a term with this name.
std::string offcore_term_key(std::string_view name);

} // namespace evcheck
