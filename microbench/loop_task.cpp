// Loops that do one thing a known number of times. Each ends in a decrement and a branch.
#include "microbench/task.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace evcheck {
namespace {

constexpr std::uint64_t iterations_per_pass = 1024;
/// How often an iteration repeats its operation.
constexpr std::uint64_t repeats = 16;

std::uint64_t add_integers(std::uint64_t iterations) {
    std::uint64_t sum = 0;
    asm volatile("1: .rept 16\n"
                 "add %[one], %[sum]\n"
                 ".endr\n"
                 "dec %[n]\n"
                 "jnz 1b\n"
                 : [sum] "+&r"(sum), [n] "+&r"(iterations)
                 : [one] "r"(std::uint64_t{1})
                 : "cc");
    return sum;
}

/// Half of the branches are always taken and half never. Returns how many there were.
std::uint64_t branch_predictably(std::uint64_t iterations) {
    std::uint64_t count = 0;
    asm volatile("1: .rept 8\n"
                 "inc %[count]\n"
                 "jz 3f\n"
                 "inc %[count]\n"
                 "jnz 2f\n"
                 "ud2\n"
                 "2:\n"
                 ".endr\n"
                 "dec %[n]\n"
                 "jnz 1b\n"
                 "3:\n"
                 : [count] "+r"(count), [n] "+r"(iterations)
                 :
                 : "cc");
    return count;
}

/// Returns how many jumps there were.
std::uint64_t jump_ahead(std::uint64_t iterations) {
    std::uint64_t count = 0;
    asm volatile("1: .rept 16\n"
                 "inc %[count]\n"
                 "jmp 2f\n"
                 "ud2\n"
                 "2:\n"
                 ".endr\n"
                 "dec %[n]\n"
                 "jnz 1b\n"
                 : [count] "+r"(count), [n] "+r"(iterations)
                 :
                 : "cc");
    return count;
}

// Knuth's MMIX generator; its top bit has the full period.
constexpr std::uint64_t random_multiplier = 6364136223846793005;
constexpr std::uint64_t random_increment = 1442695040888963407;

/// Returns how often the top bit was set. Both ways cost the same instructions and branches.
std::uint64_t branch_randomly(std::uint64_t iterations, std::uint64_t& random) {
    std::uint64_t set = 0;
    std::uint64_t clear = 0;
    asm volatile(
        "1: imul %[multiplier], %[random]\n"
        "add %[increment], %[random]\n"
        "js 2f\n"
        "inc %[clear]\n"
        "dec %[n]\n"
        "jnz 1b\n"
        "jmp 3f\n"
        "2: inc %[set]\n"
        "dec %[n]\n"
        "jnz 1b\n"
        "3:\n"
        : [set] "+&r"(set), [clear] "+&r"(clear), [random] "+&r"(random), [n] "+&r"(iterations)
        : [multiplier] "r"(random_multiplier), [increment] "r"(random_increment)
        : "cc");
    return set;
}

std::uint64_t count_top_bits(std::uint64_t iterations, std::uint64_t random) {
    std::uint64_t set = 0;
    for (; iterations > 0; --iterations) {
        random = random * random_multiplier + random_increment;
        set += random >> 63;
    }
    return set;
}

/// One word in each of 16 cache lines, so that no two accesses are combined.
struct alignas(cache_line_bytes) Line {
    std::uint64_t word = 1;
};
using Lines = std::array<Line, repeats>;

std::uint64_t load_words(std::uint64_t iterations, const Lines& lines) {
    std::uint64_t sum = 0;
    asm volatile("1: .irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                 "add \\i*64(%[lines]), %[sum]\n"
                 ".endr\n"
                 "dec %[n]\n"
                 "jnz 1b\n"
                 : [sum] "+&r"(sum), [n] "+&r"(iterations)
                 : [lines] "r"(lines.data())
                 : "cc", "memory");
    return sum;
}

/// Leaves the number of the last iteration in every line.
void store_words(std::uint64_t iterations, Lines& lines) {
    std::uint64_t number = 0;
    asm volatile("1: inc %[number]\n"
                 ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                 "mov %[number], \\i*64(%[lines])\n"
                 ".endr\n"
                 "dec %[n]\n"
                 "jnz 1b\n"
                 : [number] "+&r"(number), [n] "+&r"(iterations)
                 : [lines] "r"(lines.data())
                 : "cc", "memory");
}

struct Vectors {
    alignas(64) std::array<double, 8> ones{1, 1, 1, 1, 1, 1, 1, 1};
    alignas(64) std::array<double, 64> sums{}; // registers 0 to 7, before and after
};

// R is the registers' name, and AGAIN repeats the target register for AVX's three operands.
// clang-format off
#define EVCHECK_ADD_DOUBLES(MOVE, ADD, R, AGAIN, END)                                              \
    asm volatile(MOVE " (%[ones]), " R "8\n"                                                       \
                 ".irp i,0,1,2,3,4,5,6,7\n"                                                        \
                 MOVE " \\i*64(%[sums]), " R "\\i\n"                                               \
                 ".endr\n"                                                                         \
                 "1: .irp i,0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,7\n"                                     \
                 ADD " " R "8, " R "\\i" AGAIN "\n"                                                \
                 ".endr\n"                                                                         \
                 "dec %[n]\n"                                                                      \
                 "jnz 1b\n"                                                                        \
                 ".irp i,0,1,2,3,4,5,6,7\n"                                                        \
                 MOVE " " R "\\i, \\i*64(%[sums])\n"                                               \
                 ".endr\n" END                                                                     \
                 : [n] "+&r"(iterations)                                                           \
                 : [ones] "r"(vectors.ones.data()), [sums] "r"(vectors.sums.data())                \
                 : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
                   "xmm8")
// clang-format on

void add_scalars(std::uint64_t iterations, Vectors& vectors) {
    EVCHECK_ADD_DOUBLES("movapd", "addsd", "%%xmm", "", "");
}

void add_sse2(std::uint64_t iterations, Vectors& vectors) {
    EVCHECK_ADD_DOUBLES("movapd", "addpd", "%%xmm", "", "");
}

void add_avx2(std::uint64_t iterations, Vectors& vectors) {
    EVCHECK_ADD_DOUBLES("vmovapd", "vaddpd", "%%ymm", ", %%ymm\\i", "vzeroupper");
}

void add_avx512(std::uint64_t iterations, Vectors& vectors) {
    EVCHECK_ADD_DOUBLES("vmovapd", "vaddpd", "%%zmm", ", %%zmm\\i", "vzeroupper");
}

void add_doubles(std::uint64_t iterations, const TaskSetup& setup, Vectors& vectors) {
    if (setup.kernel == Kernel::scalar_flops) {
        add_scalars(iterations, vectors);
    } else if (setup.instruction_set == InstructionSet::sse2) {
        add_sse2(iterations, vectors);
    } else if (setup.instruction_set == InstructionSet::avx2) {
        add_avx2(iterations, vectors);
    } else {
        add_avx512(iterations, vectors);
    }
}

class LoopTask final : public Task {
public:
    explicit LoopTask(const TaskSetup& setup) : setup_(setup) {}

    void run(std::uint64_t passes) override {
        const std::uint64_t iterations = passes * iterations_per_pass;
        switch (setup_.kernel) {
        case Kernel::instructions:
            result_ = add_integers(iterations);
            break;
        case Kernel::branches:
            result_ = branch_predictably(iterations);
            break;
        case Kernel::jumps:
            result_ = jump_ahead(iterations);
            break;
        case Kernel::mispredictions:
            // The sequence goes on from run to run, or a predictor could learn a short one.
            random_at_start_ = random_;
            result_ = branch_randomly(iterations, random_);
            break;
        case Kernel::l1_loads:
            result_ = load_words(iterations, lines_);
            break;
        case Kernel::l1_stores:
            store_words(iterations, lines_);
            break;
        default:
            vectors_.sums.fill(0);
            add_doubles(iterations, setup_, vectors_);
        }
    }

    bool result_is_correct(std::uint64_t passes) const override {
        const std::uint64_t iterations = passes * iterations_per_pass;
        switch (setup_.kernel) {
        case Kernel::mispredictions:
            return result_ == count_top_bits(iterations, random_at_start_);
        case Kernel::l1_stores:
            return std::ranges::all_of(lines_,
                                       [&](const Line& line) { return line.word == iterations; });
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
    Lines lines_;
    Vectors vectors_;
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
