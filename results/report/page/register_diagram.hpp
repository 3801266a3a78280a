// The values that a finding's diagrams draw. The layouts are those of eventdb.
#pragma once

#include "eventdb/pmu.hpp"
#include "validator/finding.hpp"

namespace evcheck::page {

/// Two values of one word. The bits in which they differ are the disputed ones.
struct RegisterDiagram {
    std::string name; // "config", "config1", "counters", or a field that is drawn alone
    std::uint64_t found = 0;
    std::uint64_t expected = 0;
    std::vector<FormatField> fields;  // where they overlap, the narrowest names a bit
    std::vector<FieldValue> meanings; // of the disputed offcore bits; the value is the bit
};

/// What is wrong with one entry on some CPUs, or how it differs from another table's entry.
struct EntryChange {
    const Evidence* entry = nullptr; // null where a correction's entry is not in the evidence
    const Evidence* rival = nullptr; // only where no right value is known
    std::vector<Correction> corrections;
    std::vector<RegisterDiagram> diagrams;
};

/// Their entries point into `finding`.
std::vector<EntryChange> entry_changes(const Finding& finding);

} // namespace evcheck::page
