// One thread's part of a workload. Each family of kernels has a file with its data and its cost.
#pragma once

#include "microbench/buffer.hpp"
#include "microbench/kernel.hpp"

#include <memory>

namespace evcheck {

struct TaskSetup {
    Kernel kernel = Kernel::triad;
    std::uint64_t bytes = 0;
    std::optional<unsigned> node;
    InstructionSet instruction_set = base_instruction_set;
};

TaskSetup share_of_one_thread(const KernelSetup& setup);
KernelCost times(KernelCost cost, std::uint64_t factor);

constexpr std::uint64_t vector_bytes(InstructionSet set) {
    return set == InstructionSet::neon ? 16 : std::uint64_t{16} << static_cast<unsigned>(set);
}

class Task {
public:
    virtual ~Task() = default;

    /// `passes` is at least 1.
    virtual void run(std::uint64_t passes) = 0;
    /// `passes` is that of the last run.
    virtual bool result_is_correct(std::uint64_t passes) const = 0;
    virtual PagePlacement placement() const = 0;
};

std::unique_ptr<Task> make_stream_task(const TaskSetup& setup);
KernelCost stream_pass_cost(const TaskSetup& setup);
std::uint64_t least_stream_bytes(Kernel kernel);

std::unique_ptr<Task> make_chase_task(const TaskSetup& setup);
KernelCost chase_pass_cost(const TaskSetup& setup);
std::uint64_t least_chase_bytes();

std::unique_ptr<Task> make_loop_task(const TaskSetup& setup);
KernelCost loop_pass_cost(const TaskSetup& setup);

} // namespace evcheck
