// Loops that do one thing a known number of times. Each ends in a decrement and a branch.
#include "microbench/assembly.hpp"

#include <algorithm>
#include <numeric>

namespace evcheck {
namespace {

using assembly::repeats;

constexpr std::uint64_t iterations_per_pass = 1024;

std::uint64_t count_top_bits(std::uint64_t iterations, std::uint64_t random) {
    std::uint64_t set = 0;
    for (; iterations > 0; --iterations) {
        random = random * assembly::random_multiplier + assembly::random_increment;
        set += random >> 63;
    }
    return set;
}

class LoopTask final : public Task {
public:
    explicit LoopTask(const TaskSetup& setup) : setup_(setup) {}

    void run(std::uint64_t passes) override {
        const std::uint64_t iterations = passes * iterations_per_pass;
        switch (setup_.kernel) {
        case Kernel::instructions:
            result_ = code_.add_integers(iterations);
            break;
        case Kernel::branches:
            result_ = code_.branch_predictably(iterations);
            break;
        case Kernel::jumps:
            result_ = code_.jump_ahead(iterations);
            break;
        case Kernel::mispredictions:
            // The sequence goes on from run to run, or a predictor could learn a short one.
            random_at_start_ = random_;
            result_ = code_.branch_randomly(iterations, random_);
            break;
        case Kernel::l1_loads:
            result_ = code_.load_words(iterations, lines_);
            break;
        case Kernel::l1_stores:
            code_.store_words(iterations, lines_);
            break;
        default:
            vectors_.sums.fill(0);
            code_.add_doubles(iterations, setup_, vectors_);
        }
    }

    bool result_is_correct(std::uint64_t passes) const override {
        const std::uint64_t iterations = passes * iterations_per_pass;
        switch (setup_.kernel) {
        case Kernel::mispredictions:
            return result_ == count_top_bits(iterations, random_at_start_);
        case Kernel::l1_stores:
            return std::ranges::all_of(lines_,
                                       [&](const auto& line) { return line.word == iterations; });
        case Kernel::scalar_flops:
        case Kernel::vector_flops:
            return std::accumulate(vectors_.sums.begin(), vectors_.sums.end(), 0.0) ==
                   static_cast<double>(loop_pass_cost(setup_).flops * passes);
        default:
            return result_ == iterations * repeats;
        }
    }

    PagePlacement placement() const override { return {}; }

private:
    assembly::Lines lines_;
    assembly::Vectors vectors_;
    const assembly::Routines& code_ = assembly::routines();
    TaskSetup setup_;
    std::uint64_t result_ = 0;
    std::uint64_t random_ = 1;
    std::uint64_t random_at_start_ = 1;
};

KernelCost cost_per_iteration(const TaskSetup& setup) {
    KernelCost cost{.instructions = repeats + 2, .branches = 1};
    switch (setup.kernel) {
    case Kernel::branches:
        cost.instructions += repeats;
        cost.branches += repeats;
        break;
    case Kernel::jumps:
        cost.instructions += repeats;
        cost.jumps = repeats;
        break;
    case Kernel::mispredictions:
        cost = {.instructions = 6, .branches = 2};
        break;
    case Kernel::l1_loads:
        // On x86 an addition is one instruction with its load.
        cost.instructions += setup.instruction_set == InstructionSet::neon ? repeats : 0;
        cost.loads = repeats;
        break;
    case Kernel::l1_stores:
        cost.instructions += 1;
        cost.stores = repeats;
        break;
    case Kernel::scalar_flops:
        cost.fp_instructions = cost.flops = repeats;
        break;
    case Kernel::vector_flops:
        cost.fp_instructions = repeats;
        cost.flops = repeats * vector_bytes(setup.instruction_set) / sizeof(double);
        break;
    default:
        break;
    }
    return cost;
}

} // namespace

std::unique_ptr<Task> make_loop_task(const TaskSetup& setup) {
    return std::make_unique<LoopTask>(setup);
}

KernelCost loop_pass_cost(const TaskSetup& setup) {
    KernelCost cost = times(cost_per_iteration(setup), iterations_per_pass);
    if (setup.kernel == Kernel::mispredictions) {
        cost.mispredictions = iterations_per_pass / 2;
    }
    return cost;
}

} // namespace evcheck
