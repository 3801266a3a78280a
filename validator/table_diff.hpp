// What changed between two versions of a table, by encoding rather than by text.
#pragma once

#include "eventdb/database.hpp"

namespace evcheck {

/// One entry or matrix row on one side of a change.
struct TableItem {
    std::string name;
    std::string pmu;
    RawConfig raw;
    Location location;
    std::vector<std::string> settings; // "event 0x24", "counters 0-3"
};

/// Added if there is no `before`, removed if there is no `after`.
struct TableChange {
    std::optional<TableItem> before;
    std::optional<TableItem> after;
    std::vector<CpuId> cpus;

    /// "added", "removed", "renamed" or "changed".
    std::string_view kind() const;
};

struct TableDiff {
    std::vector<TableChange> changes; // changed, renamed, removed, then added
    std::size_t compared = 0;         // names that both sides have on some CPU
};

/// Compares the tables that only one of the databases has. `cpus`, unless empty, narrows that.
TableDiff diff_tables(const Database& before, const Database& after,
                      const std::vector<CpuId>& cpus);

} // namespace evcheck
