// Takes off what srun -l, clush, mpirun or a CI log put before each line.
#pragma once

#include "experiments/import/mail_text.hpp"
#include "experiments/import/perf_line.hpp"

namespace evcheck {

/// The lines of one task or host, which a log may have interleaved with those of others.
struct LabelledLines {
    std::string label; // "0:", "node7:"; empty for the lines without one
    std::vector<PerfLine> lines;
};

/// Those without a label come first. Time stamps are dropped.
std::vector<LabelledLines> lines_by_label(std::vector<NumberedLine> lines);

} // namespace evcheck
