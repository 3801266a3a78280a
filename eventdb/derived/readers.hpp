// One reader for each format. A faulty line becomes a Flaw, and the rest still loads. All throw
// FileError for a file that they cannot read at all.
#pragma once

#include "eventdb/derived/sheet.hpp"
#include "eventdb/support/text_file.hpp"

namespace evcheck::derived {

/// A file with more lines, or metrics, is refused. The largest published files have 2,800 lines of
/// presets, and 210 lines in a group.
inline constexpr std::size_t max_sheet_entries = 20'000;
inline constexpr std::size_t max_group_lines = 1'000;

/// Throws FileError once `count` passes the limit.
void check_entry_count(std::size_t count, const Location& where,
                       std::size_t limit = max_sheet_entries);

bool looks_like_group(std::string_view text);
bool looks_like_presets(std::string_view text);
bool looks_like_metrics(std::string_view text);

/// The sheet has no CPUs yet.
Sheet read_likwid_group(const TextFile& file);

/// A sheet for each of libpfm4's tables that one of `cpus` gets, even if it has no presets.
Sheets read_papi_presets(const TextFile& file, const std::vector<CpuId>& cpus);

/// perf's or Intel's format, as the content says. The sheet has no CPUs yet.
Sheet read_metrics(const TextFile& file, std::string_view core_pmu);

/// A model and the folder in which LIKWID looks for its groups, from data/likwid_groups.txt.
struct GroupFolder {
    std::string_view name;
    std::vector<CpuId> cpus;
};

/// With the known CPUs and those of `asked`.
std::vector<GroupFolder> likwid_group_folders(const std::vector<CpuId>& asked = {});

} // namespace evcheck::derived
