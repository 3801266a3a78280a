// Times one kernel, without counters.
#pragma once

#include "microbench/buffer.hpp"
#include "microbench/kernel.hpp"

namespace evcheck {

struct BenchResult {
    KernelSetup setup;
    std::uint64_t passes = 0;       // in each run
    std::uint64_t trial_passes = 0; // before the runs, to choose `passes`
    std::vector<double> seconds;    // one per run
    bool correct = false;
    PagePlacement placement;
};

/// Without `passes`, a run lasts about a second. Throws MachineError.
BenchResult run_bench(const KernelSetup& setup, std::optional<std::uint64_t> passes, unsigned runs);

/// Why the timings should not be trusted: a wrong result or misplaced pages. Else empty.
std::string problem_of(const BenchResult& result);

} // namespace evcheck
