// Where a table's own tool builds something other than what is written. A table's events hold what
// is built.
#pragma once

#include "eventdb/table.hpp"

#include <map>
#include <span>

namespace evcheck {

namespace libpfm {
struct SourcePmu;
}

enum class BuildEffect {
    altered,      // the entry is read with other values than those written
    unprogrammed, // it is read as written, but a value never reaches the registers
    lost,         // the name does not exist in the tool
    unusable,     // it exists, but no counter takes it
    unintended,   // the tool makes an entry of a comment or of another name
    shadowed,     // the name is defined again, with other values that nothing can reach
    repeated,     // the name is defined again, to no effect and with nothing lost
};

struct BuildDifference {
    BuildEffect effect = BuildEffect::altered;
    std::string entry;
    unsigned line = 0;       // of the entry
    unsigned cause_line = 0; // another one where, say, the line above is skipped
    /// The kind of cause, in a few words that never change: finding ids hash them.
    std::string_view kind;
    std::string cause; // a clause: "its generator skips line 12, which has lower-case hex"
    std::string fix;   // a sentence
    /// What line `cause_line` must read for the tool to build what is meant; empty if unknown.
    std::string corrected_line;
    /// For an altered or unprogrammed entry: its PMU, counters and fields as they were meant.
    std::shared_ptr<const Event> written;
    std::string counter; // for an unusable entry whose name works on other counters
};

struct AsBuilt {
    std::vector<BuildDifference> differences;
    std::shared_ptr<const libpfm::SourcePmu> libpfm; // null for other tools
    /// Where an entry's code is written, if that is in another file; by the entry's line.
    std::map<unsigned, Location> codes_elsewhere;
};

inline std::span<const BuildDifference> differences_of(const Table& table) {
    return table.as_built ? table.as_built->differences : std::span<const BuildDifference>();
}

/// Starts the record if the table has none.
inline AsBuilt& build_record(Table& table) {
    if (!table.as_built) {
        table.as_built = std::make_shared<AsBuilt>();
    }
    return *table.as_built;
}

inline bool is_libpfm_source(const Table& table) {
    return table.as_built && table.as_built->libpfm;
}

} // namespace evcheck
