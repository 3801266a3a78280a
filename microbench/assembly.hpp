// What an architecture writes in assembly, in a folder of its own. The tasks hold the data, the
// checks of the results and the costs.
#pragma once

#include "microbench/task.hpp"

#include <array>

namespace evcheck::assembly {

/// How often an iteration of a loop repeats its operation.
constexpr std::uint64_t repeats = 16;

// Knuth's MMIX generator; its top bit has the full period.
constexpr std::uint64_t random_multiplier = 6364136223846793005;
constexpr std::uint64_t random_increment = 1442695040888963407;

/// One word in each of 16 cache lines, so that no two accesses are combined.
struct alignas(cache_line_bytes) Line {
    std::uint64_t word = 1;
};
using Lines = std::array<Line, repeats>;

struct Vectors {
    alignas(64) std::array<double, 8> ones{1, 1, 1, 1, 1, 1, 1, 1};
    alignas(64) std::array<double, 64> sums{}; // registers 0 to 7, before and after
};

/// Intel's spatial prefetcher completes each aligned pair of lines, so only one of a pair is used.
struct alignas(2 * cache_line_bytes) Link {
    const Link* next;
};

constexpr std::uint64_t links_per_iteration = 8;

enum class Store { none, cached, non_temporal };

struct Shape {
    Kernel kernel;
    unsigned arrays_read; // b, then c
    bool scales;
    Store store;

    constexpr unsigned arrays_written() const { return store == Store::none ? 0 : 1; }
    constexpr unsigned arrays() const { return arrays_read + arrays_written(); }
};

inline constexpr auto shapes = std::to_array<Shape>({
    {Kernel::load, 1, false, Store::none},
    {Kernel::store, 0, false, Store::cached},
    {Kernel::copy, 1, false, Store::cached},
    {Kernel::scale, 1, true, Store::cached},
    {Kernel::add, 2, false, Store::cached},
    {Kernel::triad, 2, true, Store::cached},
    {Kernel::store_nt, 0, false, Store::non_temporal},
    {Kernel::copy_nt, 1, false, Store::non_temporal},
    {Kernel::scale_nt, 1, true, Store::non_temporal},
    {Kernel::add_nt, 2, false, Store::non_temporal},
    {Kernel::triad_nt, 2, true, Store::non_temporal},
});

constexpr std::uint64_t vectors_per_iteration = 8;
constexpr std::uint64_t widest_iteration_bytes =
    vectors_per_iteration * vector_bytes(InstructionSet::avx512);

struct Operands {
    alignas(64) std::array<double, 8> factors;
    /// Vector registers 0 to 7, before and after: the value to store, or the running sums.
    alignas(64) std::array<std::uint64_t, widest_iteration_bytes / 8> registers;
    double* a;
    double* b;
    double* c;
    std::size_t elements;
};

using Sweep = void (*)(Operands&, std::uint64_t passes);

struct Routines {
    /// Those that this CPU and its operating system support, the narrowest first.
    std::vector<InstructionSet> (*instruction_sets)();

    // These three return how many operations there were.
    std::uint64_t (*add_integers)(std::uint64_t iterations);
    /// Half of the branches are always taken and half never.
    std::uint64_t (*branch_predictably)(std::uint64_t iterations);
    std::uint64_t (*jump_ahead)(std::uint64_t iterations);

    /// Returns how often the top bit was set. Both ways cost the same instructions and branches.
    std::uint64_t (*branch_randomly)(std::uint64_t iterations, std::uint64_t& random);
    /// Returns their sum.
    std::uint64_t (*load_words)(std::uint64_t iterations, const Lines& lines);
    /// Leaves the number of the last iteration in every line.
    void (*store_words)(std::uint64_t iterations, Lines& lines);
    void (*add_doubles)(std::uint64_t iterations, const TaskSetup& setup, Vectors& vectors);
    /// Returns the sum of the addresses that it loaded.
    std::uint64_t (*chase)(std::uint64_t iterations, const Link* at);
    /// `shape` is an index into `shapes`.
    Sweep (*sweep_for)(std::size_t shape, InstructionSet set);
};

/// This architecture's. Throws MachineError if it has none.
const Routines& routines();

} // namespace evcheck::assembly
