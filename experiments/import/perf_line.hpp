// What a line of perf stat's output is, whatever its format.
#pragma once

#include "experiments/import/perf_row.hpp"

#include <vector>

namespace evcheck {

/// perf prints no longer row.
inline constexpr std::size_t longest_perf_row = 4096;

struct PerfLine {
    unsigned number = 0;
    std::string text;
    bool follows = false; // directly after the line before it, with no empty line between
};

/// "Performance counter stats for ...", or the first line that -o writes.
bool is_heading(std::string_view line);
/// "'system wide'"; empty for a heading that names nothing.
std::string target_of_heading(std::string_view line);
bool is_footer(std::string_view line);

/// "1.000123456": perf prints the end of an interval with nine decimals.
bool is_interval_time(std::string_view word);
/// "cpu/event=0x3c/u", but not "MB/s" or a path.
bool has_whole_terms(std::string_view word);

/// In any of the formats.
std::optional<PerfRow> parse_perf_row(std::string_view line);
/// Undamaged, and with more of a row's marks than a workload's "100  iterations" has.
bool is_clear_row(const std::optional<PerfRow>& row);
/// The row after text that lacked its newline, if it is certain where the row starts.
std::optional<PerfRow> row_after_other_text(std::string_view line);
/// Starts as a row does and holds an event with terms, or has the end of a row of CSV.
bool resembles_row(std::string_view line);

} // namespace evcheck
