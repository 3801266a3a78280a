#include "microbench/kernel.hpp"

#include "microbench/assembly.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace evcheck {
namespace {

using enum KernelFamily;

constexpr auto kernels = std::to_array<KernelInfo>({
    {Kernel::load, "load", stream, "sum += b[i]"},
    {Kernel::store, "store", stream, "a[i] = s"},
    {Kernel::copy, "copy", stream, "a[i] = b[i]"},
    {Kernel::scale, "scale", stream, "a[i] = s * b[i]"},
    {Kernel::add, "add", stream, "a[i] = b[i] + c[i]"},
    {Kernel::triad, "triad", stream, "a[i] = s * b[i] + c[i]"},
    {Kernel::store_nt, "store-nt", stream, "store, with non-temporal stores"},
    {Kernel::copy_nt, "copy-nt", stream, "copy, with non-temporal stores"},
    {Kernel::scale_nt, "scale-nt", stream, "scale, with non-temporal stores"},
    {Kernel::add_nt, "add-nt", stream, "add, with non-temporal stores"},
    {Kernel::triad_nt, "triad-nt", stream, "triad, with non-temporal stores"},
    {Kernel::chase, "chase", chase, "dependent loads in random order"},
    {Kernel::instructions, "instructions", loop, "integer additions"},
    {Kernel::branches, "branches", loop, "predictable conditional branches"},
    {Kernel::mispredictions, "mispredictions", loop, "a branch on a random bit"},
    {Kernel::l1_loads, "l1-loads", loop, "8-byte loads that hit the first cache"},
    {Kernel::l1_stores, "l1-stores", loop, "8-byte stores that hit the first cache"},
    {Kernel::scalar_flops, "scalar-flops", loop, "scalar double-precision additions"},
    {Kernel::vector_flops, "vector-flops", loop, "packed double-precision additions"},
    {Kernel::jumps, "jumps", loop, "unconditional jumps"},
});

constexpr std::array<std::string_view, 4> instruction_set_names{"sse2", "avx2", "avx512", "neon"};

/// Lower case, without '-' and '_'.
std::string folded(std::string_view name) {
    std::string result;
    for (const char c : name) {
        if (c != '-' && c != '_') {
            result += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return result;
}

KernelCost cost_of_one_pass(const TaskSetup& task) {
    switch (info_of(task.kernel).family) {
    case stream:
        return stream_pass_cost(task);
    case chase:
        return chase_pass_cost(task);
    case loop:
        break;
    }
    return loop_pass_cost(task);
}

std::uint64_t thread_count(const KernelSetup& setup) {
    return std::max<std::uint64_t>(setup.cpus.size(), 1);
}

} // namespace

std::span<const KernelInfo> all_kernels() {
    return kernels;
}

const KernelInfo& info_of(Kernel kernel) {
    return *std::ranges::find(kernels, kernel, &KernelInfo::kernel);
}

std::string_view to_string(Kernel kernel) {
    return info_of(kernel).name;
}

std::optional<Kernel> parse_kernel(std::string_view name) {
    for (const KernelInfo& info : kernels) {
        if (folded(info.name) == folded(name)) {
            return info.kernel;
        }
    }
    return std::nullopt;
}

std::string_view to_string(InstructionSet set) {
    return instruction_set_names.at(static_cast<std::size_t>(set));
}

std::optional<InstructionSet> parse_instruction_set(std::string_view name) {
    const auto* found = std::ranges::find(instruction_set_names, folded(name));
    if (found == instruction_set_names.end()) {
        return std::nullopt;
    }
    return static_cast<InstructionSet>(found - instruction_set_names.begin());
}

std::vector<InstructionSet> usable_instruction_sets() {
    return assembly::routines().instruction_sets();
}

InstructionSet widest_instruction_set() {
    return usable_instruction_sets().back();
}

TaskSetup share_of_one_thread(const KernelSetup& setup) {
    return {setup.kernel, setup.bytes / thread_count(setup), setup.node, setup.instruction_set};
}

KernelCost times(KernelCost cost, std::uint64_t factor) {
    for (std::uint64_t* count :
         {&cost.bytes, &cost.least_lines_read, &cost.most_lines_read, &cost.lines_written,
          &cost.instructions, &cost.branches, &cost.mispredictions, &cost.loads, &cost.stores,
          &cost.fp_instructions, &cost.flops, &cost.jumps}) {
        *count *= factor;
    }
    return cost;
}

KernelCost cost_of(const KernelSetup& setup, std::uint64_t passes) {
    return times(cost_of_one_pass(share_of_one_thread(setup)), passes * thread_count(setup));
}

std::uint64_t least_bytes(Kernel kernel) {
    switch (info_of(kernel).family) {
    case stream:
        return least_stream_bytes(kernel);
    case chase:
        return least_chase_bytes();
    case loop:
        break;
    }
    return 0;
}

} // namespace evcheck
