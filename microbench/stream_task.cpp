// The kernels of McCalpin's STREAM, in assembly: a compiler would turn copy into memcpy, or choose
// non-temporal stores by itself, and the traffic would no longer be known.
#include "microbench/assembly.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace evcheck {
namespace {

using assembly::Shape;
using assembly::Store;
using assembly::vectors_per_iteration;
using assembly::widest_iteration_bytes;

constexpr double factor = 3;

const Shape& shape_of(Kernel kernel) {
    return *std::ranges::find(assembly::shapes, kernel, &Shape::kernel);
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
          sweep_(assembly::routines().sweep_for(
              static_cast<std::size_t>(&shape_ - assembly::shapes.data()), setup.instruction_set)),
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

    assembly::Operands operands_{};
    const Shape& shape_;
    assembly::Sweep sweep_;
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
    const bool on_arm = setup.instruction_set == InstructionSet::neon;
    // Arm's only non-temporal store takes two registers, and is a hint that a core may ignore.
    const bool stores_pairs = on_arm && shape.store == Store::non_temporal;
    const bool may_allocate = shape.store == Store::cached || stores_pairs;

    KernelCost cost;
    cost.bytes = bytes * shape.arrays();
    cost.least_lines_read = lines * shape.arrays_read;
    cost.most_lines_read = cost.least_lines_read + (may_allocate ? lines : 0);
    cost.lines_written = lines * shape.arrays_written();
    cost.branches = iterations + 1;
    cost.loads = vectors * shape.arrays_read;
    cost.stores = vectors * shape.arrays_written() / (stores_pairs ? 2 : 1);
    if (on_arm) {
        // Both loops set each array's pointer; the outer one also sets the inner one's count.
        const std::uint64_t additions =
            shape.arrays_read == 2 || shape.store == Store::none ? 1 : 0;
        cost.instructions = cost.loads + cost.stores + vectors * (multiplications + additions) +
                            (iterations + 1) * (shape.arrays() + 2) + 1;
    } else {
        // An addition is one instruction with its load. The inner loop costs two more, the outer
        // three.
        cost.instructions = vectors * (shape.arrays() + multiplications) + 2 * iterations + 3;
    }
    cost.fp_instructions = vectors * arithmetic;
    cost.flops = bytes / sizeof(double) * arithmetic;
    return cost;
}

std::uint64_t least_stream_bytes(Kernel kernel) {
    return widest_iteration_bytes * shape_of(kernel).arrays();
}

} // namespace evcheck
