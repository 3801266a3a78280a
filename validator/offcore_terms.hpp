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

/// The listed terms, then each name that the entries use, with the value that most of them give it.
std::vector<NamedTerm> offcore_terms_of(const Book& book);

/// The `key` of a term with this name.
std::string offcore_term_key(std::string_view name);

} // namespace evcheck
