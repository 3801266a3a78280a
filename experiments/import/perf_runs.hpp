// Sorts the lines of a file into runs of perf, and other text.
#pragma once

#include "eventdb/support/text_file.hpp"
#include "experiments/import/perf_row.hpp"

#include <vector>

namespace evcheck {

struct NumberedRow {
    unsigned line = 0;
    PerfRow row;
};

struct PerfRun {
    std::string label; // that srun -l or clush put before its lines
    std::string target;
    std::string elapsed;
    std::vector<NumberedRow> rows;
    bool repeats_the_last = false; // only its first row's event shows where it starts
    bool has_unsure_bounds = false;
};

struct PerfRuns {
    std::vector<PerfRun> runs;
    std::vector<unsigned> other_lines; // ascending
};

/// Throws FileError for a damaged row, and for more than max_perf_rows.
PerfRuns read_perf_runs(const TextFile& file);

} // namespace evcheck
