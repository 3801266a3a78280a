// The kernels, and what each costs. Nothing here runs one, so plans can use it for any machine.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace evcheck {

inline constexpr std::uint64_t cache_line_bytes = 64;

enum class Kernel {
    // Sweeps over arrays of doubles; "nt" stores bypass the caches.
    load,
    store,
    copy,
    scale,
    add,
    triad,
    store_nt,
    copy_nt,
    scale_nt,
    add_nt,
    triad_nt,
    // Dependent loads in random order, one in each 128 bytes, so that no prefetcher can help: each
    // misses every cache that is much smaller than the array, and hits one that is much larger.
    chase,
    // Loops that need no arrays.
    instructions,
    branches,
    mispredictions,
    l1_loads,
    l1_stores,
    scalar_flops, // double-precision additions
    vector_flops,
    jumps, // unconditional
};

enum class KernelFamily { stream, chase, loop };

struct KernelInfo {
    Kernel kernel;
    std::string_view name; // "triad-nt"
    KernelFamily family;
    std::string_view summary;
};

std::span<const KernelInfo> all_kernels();
const KernelInfo& info_of(Kernel kernel);
std::string_view to_string(Kernel kernel);
/// Takes any letter case, and '_' for '-'.
std::optional<Kernel> parse_kernel(std::string_view name);

enum class InstructionSet { sse2, avx2, avx512, neon };

/// The one that every CPU of this architecture has, with vectors of 128 bits.
#ifdef __aarch64__
inline constexpr InstructionSet base_instruction_set = InstructionSet::neon;
#else
inline constexpr InstructionSet base_instruction_set = InstructionSet::sse2;
#endif

std::string_view to_string(InstructionSet set);
std::optional<InstructionSet> parse_instruction_set(std::string_view name);
/// Those that this CPU and its operating system support, the narrowest first. Both throw
/// MachineError on an architecture that has no benchmarks.
std::vector<InstructionSet> usable_instruction_sets();
InstructionSet widest_instruction_set();

struct KernelSetup {
    Kernel kernel = Kernel::triad;
    /// All arrays of all threads together; rounded down to whole loop iterations. Loops ignore it.
    std::uint64_t bytes = 0;
    std::vector<unsigned> cpus;   // one thread on each
    std::optional<unsigned> node; // without one, each thread's memory is near it
    InstructionSet instruction_set = base_instruction_set;
};

/// The work of all threads together. The counts are those of the assembly loop, and exact; getting
/// into and out of it adds a few hundred instructions to a run, however long.
struct KernelCost {
    std::uint64_t bytes = 0; // by STREAM's convention, which leaves write-allocate out
    /// Cache lines from and to memory, if the arrays are far larger than the caches. Reads are a
    /// range: a CPU may or may not fetch a line before overwriting it, or a chased line's
    /// neighbour.
    std::uint64_t least_lines_read = 0;
    std::uint64_t most_lines_read = 0;
    std::uint64_t lines_written = 0;

    std::uint64_t instructions = 0;
    std::uint64_t branches = 0; // all conditional
    /// The one statistical figure: half of the branches that go either way at random.
    std::uint64_t mispredictions = 0;
    std::uint64_t loads = 0;  // instructions that read memory
    std::uint64_t stores = 0; // instructions that write it
    std::uint64_t fp_instructions = 0;
    std::uint64_t flops = 0; // double precision, counting each vector element
    std::uint64_t jumps = 0; // unconditional, and so not among `branches`
};

/// A pass goes once through the arrays, or 1024 times round a loop. The cost is proportional to
/// `passes`.
KernelCost cost_of(const KernelSetup& setup, std::uint64_t passes);

/// The smallest KernelSetup::bytes for one thread.
std::uint64_t least_bytes(Kernel kernel);

} // namespace evcheck
