#include "microbench/bench.hpp"

#include "microbench/workload.hpp"

#include <fmt/core.h>

#include <cmath>

namespace evcheck {
namespace {

constexpr double run_seconds = 1;
constexpr double trial_seconds = 0.02;

void choose_passes(Workload& workload, BenchResult& result) {
    for (std::uint64_t passes = 1;; passes *= 4) {
        const double seconds = workload.run(passes);
        result.trial_passes += passes;
        if (seconds >= trial_seconds) {
            result.passes = static_cast<std::uint64_t>(
                std::ceil(static_cast<double>(passes) * run_seconds / seconds));
            return;
        }
    }
}

} // namespace

BenchResult run_bench(const KernelSetup& setup, std::optional<std::uint64_t> passes,
                      unsigned runs) {
    BenchResult result{.setup = setup, .passes = passes.value_or(0)};
    Workload workload(setup);
    if (!passes) {
        choose_passes(workload, result);
    }
    while (result.seconds.size() < runs) {
        result.seconds.push_back(workload.run(result.passes));
    }
    result.correct = workload.result_is_correct();
    result.placement = workload.placement();
    return result;
}

std::string problem_of(const BenchResult& result) {
    if (!result.correct) {
        return fmt::format("{} computed a wrong result", to_string(result.setup.kernel));
    }
    const std::optional<unsigned>& node = result.setup.node;
    const double share = node ? result.placement.share_on(*node).value_or(1) : 1;
    if (share < 0.99) {
        return fmt::format("only {:.1f}% of the pages are on node {}; a container may forbid "
                           "binding memory, or the arrays were swapped out",
                           share * 100, *node);
    }
    return "";
}

} // namespace evcheck
