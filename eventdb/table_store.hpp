// The public tables that 'evcheck fetch' keeps in the user's data folder.
#pragma once

#include <string>
#include <vector>

namespace evcheck {

/// $XDG_DATA_HOME/evcheck/tables, or the same under ~/.local/share; empty if neither is set.
std::string store_folder();

/// The paths in EVCHECK_TABLES, else the folders that a fetch has stored.
std::vector<std::string> default_table_paths();

struct FetchedTables {
    std::string name; // one of fetchable_sources()
    std::string url;
    std::string commit;
    std::string folder;
    std::size_t files = 0;
    std::size_t events = 0;
};

/// The names of the sources that a fetch brings.
std::vector<std::string> fetchable_sources();

/// The upstream repository of one of these. Throws UsageError for another name.
std::string upstream_url(std::string_view name);

/// Clones the repository with git, which shows its progress on standard error, and tells by the
/// content whose tables it holds. They replace the stored ones in one step, and only after they
/// have all loaded. Throws FileError.
std::vector<FetchedTables> fetch_tables(const std::string& url);

} // namespace evcheck
