// The kernels of McCalpin's STREAM, in assembly: a compiler would turn copy into memcpy, or choose
// non-temporal stores by itself, and the traffic would no longer be known.
#include "microbench/task.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace evcheck {
namespace {

enum class Store { none, cached, non_temporal };

struct Shape {
    Kernel kernel;
    unsigned arrays_read; // b, then c
    bool scales;
    Store store;

    constexpr unsigned arrays_written() const { return store == Store::none ? 0 : 1; }
    constexpr unsigned arrays() const { return arrays_read + arrays_written(); }
};

constexpr auto shapes = std::to_array<Shape>({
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
constexpr double factor = 3;

struct Operands {
    alignas(64) std::array<double, 8> factors;
    /// Vector registers 0 to 7, before and after: the value to store, or the running sums.
    alignas(64) std::array<std::uint64_t, widest_iteration_bytes / 8> registers;
    double* a;
    double* b;
    double* c;
    std::size_t elements;
};

// V is the prefix of AVX mnemonics, R the registers' name, and AGAIN repeats the target register
// for AVX's three operands. The offset climbs to zero from below the arrays' ends.
// clang-format off
#define EVCHECK_SWEEP(V, R, AGAIN)                                                                 \
    asm volatile(V "movapd (%[factors]), " R "8\n"                                                 \
                 ".irp i,0,1,2,3,4,5,6,7\n"                                                        \
                 V "movapd \\i*%c[width](%[registers]), " R "\\i\n"                                \
                 ".endr\n"                                                                         \
                 "1: mov %[start], %[offset]\n"                                                    \
                 "2:\n"                                                                            \
                 ".irp i,0,1,2,3,4,5,6,7\n"                                                        \
                 ".if %c[store] == 0\n"                                                            \
                 V "paddq \\i*%c[width](%[b],%[offset]), " R "\\i" AGAIN "\n"                      \
                 ".elseif %c[reads]\n"                                                             \
                 V "movapd \\i*%c[width](%[b],%[offset]), " R "\\i\n"                              \
                 ".endif\n"                                                                        \
                 ".if %c[scales]\n"                                                                \
                 V "mulpd " R "8, " R "\\i" AGAIN "\n"                                             \
                 ".endif\n"                                                                        \
                 ".if %c[reads] == 2\n"                                                            \
                 V "addpd \\i*%c[width](%[c],%[offset]), " R "\\i" AGAIN "\n"                      \
                 ".endif\n"                                                                        \
                 ".if %c[store] == 1\n"                                                            \
                 V "movapd " R "\\i, \\i*%c[width](%[a],%[offset])\n"                              \
                 ".elseif %c[store] == 2\n"                                                        \
                 V "movntpd " R "\\i, \\i*%c[width](%[a],%[offset])\n"                             \
                 ".endif\n"                                                                        \
                 ".endr\n"                                                                         \
                 "add $8*%c[width], %[offset]\n"                                                   \
                 "jnz 2b\n"                                                                        \
                 "dec %[passes]\n"                                                                 \
                 "jnz 1b\n"                                                                        \
                 ".irp i,0,1,2,3,4,5,6,7\n"                                                        \
                 V "movapd " R "\\i, \\i*%c[width](%[registers])\n"                                \
                 ".endr\n"                                                                         \
                 ".if %c[width] > 16\n vzeroupper\n .endif\n"                                      \
                 "sfence\n"                                                                        \
                 : [offset] "=&r"(offset), [passes] "+&r"(passes)                                  \
                 : [a] "r"(in.a + in.elements), [b] "r"(in.b + in.elements),                       \
                   [c] "r"(in.c + in.elements), [start] "r"(0 - in.elements * sizeof(double)),     \
                   [factors] "r"(in.factors.data()), [registers] "r"(in.registers.data()),         \
                   [width] "i"(width), [reads] "i"(reads), [scales] "i"(scales), [store] "i"(store)\
                 : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
                   "xmm8")
// clang-format on

template <std::size_t shape, InstructionSet set>
void sweep(Operands& in, std::uint64_t passes) {
    constexpr std::uint64_t width = vector_bytes(set);
    constexpr unsigned reads = shapes[shape].arrays_read;
    constexpr int scales = shapes[shape].scales ? 1 : 0;
    constexpr int store = static_cast<int>(shapes[shape].store);
    std::uint64_t offset = 0;
    if constexpr (set == InstructionSet::sse2) {
        EVCHECK_SWEEP("", "%%xmm", "");
    }
    if constexpr (set == InstructionSet::avx2) {
        EVCHECK_SWEEP("v", "%%ymm", ", %%ymm\\i");
    }
    if constexpr (set == InstructionSet::avx512) {
        EVCHECK_SWEEP("v", "%%zmm", ", %%zmm\\i");
    }
}

using Sweep = void (*)(Operands&, std::uint64_t);

template <std::size_t... shape>
constexpr auto make_sweeps(std::index_sequence<shape...>) {
    return std::array{std::array<Sweep, 3>{sweep<shape, InstructionSet::sse2>,
                                           sweep<shape, InstructionSet::avx2>,
                                           sweep<shape, InstructionSet::avx512>}...};
}

/// By shape, then by instruction set.
constexpr auto sweeps = make_sweeps(std::make_index_sequence<shapes.size()>());

const Shape& shape_of(Kernel kernel) {
    return *std::ranges::find(shapes, kernel, &Shape::kernel);
}

std::uint64_t bytes_per_array(const TaskSetup& setup) {
    return setup.bytes / least_stream_bytes(setup.kernel) * widest_iteration_bytes;
}

// Whole numbers, so that every result is exact; no two pages are alike, so that none is merged.
double initial_b(std::size_t i) {
    return static_cast<double>(i + 1);
}

double initial_c(std::size_t i) {
    return static_cast<double>(2 * i + 5);
}

class StreamTask final : public Task {
public:
    explicit StreamTask(const TaskSetup& setup)
        : shape_(shape_of(setup.kernel)),
          sweep_(sweeps.at(static_cast<std::size_t>(&shape_ - shapes.data()))
                     .at(static_cast<std::size_t>(setup.instruction_set))),
          buffer_(shape_.arrays() * array_distance(setup), setup.node, PageSize::huge_if_possible) {
        buffer_.touch_pages();
        const auto array = [&](unsigned index) {
            const std::uint64_t place = std::min(index, shape_.arrays() - 1);
            return reinterpret_cast<double*>(buffer_.data() + place * array_distance(setup));
        };
        operands_.a = array(0);
        operands_.b = array(shape_.arrays_written());
        operands_.c = array(2);
        operands_.elements = bytes_per_array(setup) / sizeof(double);
        operands_.factors.fill(factor);
        // Where the kernel has fewer than three arrays, some of these are one; the last write
        // stays.
        for (std::size_t i = 0; i < operands_.elements; ++i) {
            operands_.c[i] = initial_c(i);
            operands_.a[i] = -initial_b(i);
            if (shape_.arrays_read > 0) {
                operands_.b[i] = initial_b(i);
            }
        }
    }

    void run(std::uint64_t passes) override {
        operands_.registers.fill(shape_.arrays_read == 0 ? std::bit_cast<std::uint64_t>(factor)
                                                         : 0);
        sweep_(operands_, passes);
    }

    bool result_is_correct(std::uint64_t passes) const override {
        if (shape_.store == Store::none) {
            std::uint64_t sum = 0;
            for (std::size_t i = 0; i < operands_.elements; ++i) {
                sum += std::bit_cast<std::uint64_t>(initial_b(i));
            }
            return std::accumulate(operands_.registers.begin(), operands_.registers.end(),
                                   std::uint64_t{0}) == sum * passes;
        }
        for (std::size_t i = 0; i < operands_.elements; ++i) {
            if (operands_.a[i] != expected_a(i)) {
                return false;
            }
        }
        return true;
    }

    PagePlacement placement() const override { return buffer_.placement(); }

private:
    /// Arrays a whole number of pages apart would compete for cache sets, and loads would wait for
    /// stores to unrelated addresses that agree in their low 12 bits.
    static std::uint64_t array_distance(const TaskSetup& setup) {
        return (bytes_per_array(setup) + page_bytes - 1) / page_bytes * page_bytes +
               2 * widest_iteration_bytes;
    }

    double expected_a(std::size_t i) const {
        if (shape_.arrays_read == 0) {
            return factor;
        }
        return initial_b(i) * (shape_.scales ? factor : 1) +
               (shape_.arrays_read == 2 ? initial_c(i) : 0);
    }

    Operands operands_{};
    const Shape& shape_;
    Sweep sweep_;
    Buffer buffer_;
};

} // namespace

std::unique_ptr<Task> make_stream_task(const TaskSetup& setup) {
    return std::make_unique<StreamTask>(setup);
}

KernelCost stream_pass_cost(const TaskSetup& setup) {
    const Shape& shape = shape_of(setup.kernel);
    const std::uint64_t bytes = bytes_per_array(setup);
    const std::uint64_t lines = bytes / cache_line_bytes;
    const std::uint64_t vectors = bytes / vector_bytes(setup.instruction_set);
    const std::uint64_t iterations = vectors / vectors_per_iteration;
    const std::uint64_t multiplications = shape.scales ? 1 : 0;
    const std::uint64_t arithmetic = multiplications + (shape.arrays_read == 2 ? 1 : 0);

    KernelCost cost;
    cost.bytes = bytes * shape.arrays();
    cost.least_lines_read = lines * shape.arrays_read;
    cost.most_lines_read = cost.least_lines_read + (shape.store == Store::cached ? lines : 0);
    cost.lines_written = lines * shape.arrays_written();
    // An addition is one instruction with its load. The inner loop costs two more, the outer three.
    cost.instructions = vectors * (shape.arrays() + multiplications) + 2 * iterations + 3;
    cost.branches = iterations + 1;
    cost.loads = vectors * shape.arrays_read;
    cost.stores = vectors * shape.arrays_written();
    cost.fp_instructions = vectors * arithmetic;
    cost.flops = bytes / sizeof(double) * arithmetic;
    return cost;
}

std::uint64_t least_stream_bytes(Kernel kernel) {
    return widest_iteration_bytes * shape_of(kernel).arrays();
}

} // namespace evcheck
