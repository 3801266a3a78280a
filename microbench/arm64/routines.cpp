// The benchmarks' loops for arm64. All but the loads and the sweeps have as many instructions as
// those for x86, so that a plan expects the same counts wherever it is made.
#include "microbench/assembly.hpp"

#include <utility>

namespace evcheck::assembly {
namespace {

std::vector<InstructionSet> instruction_sets() {
    return {InstructionSet::neon};
}

std::uint64_t add_integers(std::uint64_t iterations) {
    std::uint64_t sum = 0;
    asm volatile("1: .rept 16\n"
                 "add %[sum], %[sum], %[one]\n"
                 ".endr\n"
                 "subs %[n], %[n], #1\n"
                 "b.ne 1b\n"
                 : [sum] "+&r"(sum), [n] "+&r"(iterations)
                 : [one] "r"(std::uint64_t{1})
                 : "cc");
    return sum;
}

std::uint64_t branch_predictably(std::uint64_t iterations) {
    std::uint64_t count = 0;
    asm volatile("1: .rept 8\n"
                 "add %[count], %[count], #1\n"
                 "cbz %[count], 3f\n"
                 "add %[count], %[count], #1\n"
                 "cbnz %[count], 2f\n"
                 "brk #0\n"
                 "2:\n"
                 ".endr\n"
                 "subs %[n], %[n], #1\n"
                 "b.ne 1b\n"
                 "3:\n"
                 : [count] "+r"(count), [n] "+r"(iterations)
                 :
                 : "cc");
    return count;
}

std::uint64_t jump_ahead(std::uint64_t iterations) {
    std::uint64_t count = 0;
    asm volatile("1: .rept 16\n"
                 "add %[count], %[count], #1\n"
                 "b 2f\n"
                 "brk #0\n"
                 "2:\n"
                 ".endr\n"
                 "subs %[n], %[n], #1\n"
                 "b.ne 1b\n"
                 : [count] "+r"(count), [n] "+r"(iterations)
                 :
                 : "cc");
    return count;
}

std::uint64_t branch_randomly(std::uint64_t iterations, std::uint64_t& random) {
    std::uint64_t set = 0;
    std::uint64_t clear = 0;
    asm volatile(
        "1: mul %[random], %[random], %[multiplier]\n"
        "add %[random], %[random], %[increment]\n"
        "tbnz %[random], #63, 2f\n"
        "add %[clear], %[clear], #1\n"
        "subs %[n], %[n], #1\n"
        "b.ne 1b\n"
        "b 3f\n"
        "2: add %[set], %[set], #1\n"
        "subs %[n], %[n], #1\n"
        "b.ne 1b\n"
        "3:\n"
        : [set] "+&r"(set), [clear] "+&r"(clear), [random] "+&r"(random), [n] "+&r"(iterations)
        : [multiplier] "r"(random_multiplier), [increment] "r"(random_increment)
        : "cc");
    return set;
}

std::uint64_t load_words(std::uint64_t iterations, const Lines& lines) {
    std::uint64_t sum = 0;
    std::uint64_t word = 0;
    asm volatile("1: .irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                 "ldr %[word], [%[lines], #\\i*64]\n"
                 "add %[sum], %[sum], %[word]\n"
                 ".endr\n"
                 "subs %[n], %[n], #1\n"
                 "b.ne 1b\n"
                 : [sum] "+&r"(sum), [word] "=&r"(word), [n] "+&r"(iterations)
                 : [lines] "r"(lines.data())
                 : "cc", "memory");
    return sum;
}

void store_words(std::uint64_t iterations, Lines& lines) {
    std::uint64_t number = 0;
    asm volatile("1: add %[number], %[number], #1\n"
                 ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                 "str %[number], [%[lines], #\\i*64]\n"
                 ".endr\n"
                 "subs %[n], %[n], #1\n"
                 "b.ne 1b\n"
                 : [number] "+&r"(number), [n] "+&r"(iterations)
                 : [lines] "r"(lines.data())
                 : "cc", "memory");
}

template <int packed>
void add_in_registers(std::uint64_t iterations, Vectors& vectors) {
    asm volatile(
        "ldr q16, [%[ones]]\n"
        ".irp i,0,1,2,3,4,5,6,7\n"
        "ldr q\\i, [%[sums], #\\i*64]\n"
        ".endr\n"
        "1: .irp i,0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,7\n"
        ".if %c[packed]\n"
        "fadd v\\i\\().2d, v\\i\\().2d, v16.2d\n"
        ".else\n"
        "fadd d\\i, d\\i, d16\n"
        ".endif\n"
        ".endr\n"
        "subs %[n], %[n], #1\n"
        "b.ne 1b\n"
        ".irp i,0,1,2,3,4,5,6,7\n"
        "str q\\i, [%[sums], #\\i*64]\n"
        ".endr\n"
        : [n] "+&r"(iterations)
        : [ones] "r"(vectors.ones.data()), [sums] "r"(vectors.sums.data()), [packed] "i"(packed)
        : "cc", "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16");
}

void add_doubles(std::uint64_t iterations, const TaskSetup& setup, Vectors& vectors) {
    if (setup.kernel == Kernel::scalar_flops) {
        add_in_registers<0>(iterations, vectors);
    } else {
        add_in_registers<1>(iterations, vectors);
    }
}

std::uint64_t chase(std::uint64_t iterations, const Link* at) {
    std::uint64_t sum = 0;
    asm volatile("1: .rept %c[links]\n"
                 "ldr %[at], [%[at]]\n"
                 "add %[sum], %[sum], %[at]\n"
                 ".endr\n"
                 "subs %[n], %[n], #1\n"
                 "b.ne 1b\n"
                 : [at] "+r"(at), [sum] "+r"(sum), [n] "+r"(iterations)
                 : [links] "i"(links_per_iteration)
                 : "cc", "memory");
    return sum;
}

// x9, x10 and x11 go through a, b and c, and x12 counts the iterations. Register 16 holds the
// factor, and 17 what was loaded to be added.
template <std::size_t shape>
void sweep(Operands& in, std::uint64_t passes) {
    constexpr unsigned reads = shapes[shape].arrays_read;
    constexpr int scales = shapes[shape].scales ? 1 : 0;
    constexpr int store = static_cast<int>(shapes[shape].store);
    const std::uint64_t iterations =
        in.elements * sizeof(double) / vector_bytes(InstructionSet::neon) / vectors_per_iteration;
    asm volatile("ldr q16, [%[factors]]\n"
                 ".irp i,0,1,2,3,4,5,6,7\n"
                 "ldr q\\i, [%[registers], #\\i*16]\n"
                 ".endr\n"
                 "1: mov x12, %[iterations]\n"
                 ".if %c[store]\n mov x9, %[a]\n .endif\n"
                 ".if %c[reads]\n mov x10, %[b]\n .endif\n"
                 ".if %c[reads] == 2\n mov x11, %[c]\n .endif\n"
                 "2: .irp i,0,1,2,3,4,5,6,7\n"
                 ".if %c[store] == 0\n"
                 "ldr q17, [x10, #\\i*16]\n"
                 "add v\\i\\().2d, v\\i\\().2d, v17.2d\n"
                 ".elseif %c[reads]\n"
                 "ldr q\\i, [x10, #\\i*16]\n"
                 ".endif\n"
                 ".if %c[scales]\n"
                 "fmul v\\i\\().2d, v\\i\\().2d, v16.2d\n"
                 ".endif\n"
                 ".if %c[reads] == 2\n"
                 "ldr q17, [x11, #\\i*16]\n"
                 "fadd v\\i\\().2d, v\\i\\().2d, v17.2d\n"
                 ".endif\n"
                 ".if %c[store] == 1\n"
                 "str q\\i, [x9, #\\i*16]\n"
                 ".endif\n"
                 ".endr\n"
                 ".if %c[store] == 2\n"
                 "stnp q0, q1, [x9]\n"
                 "stnp q2, q3, [x9, #32]\n"
                 "stnp q4, q5, [x9, #64]\n"
                 "stnp q6, q7, [x9, #96]\n"
                 ".endif\n"
                 ".if %c[store]\n add x9, x9, #128\n .endif\n"
                 ".if %c[reads]\n add x10, x10, #128\n .endif\n"
                 ".if %c[reads] == 2\n add x11, x11, #128\n .endif\n"
                 "subs x12, x12, #1\n"
                 "b.ne 2b\n"
                 "subs %[passes], %[passes], #1\n"
                 "b.ne 1b\n"
                 ".irp i,0,1,2,3,4,5,6,7\n"
                 "str q\\i, [%[registers], #\\i*16]\n"
                 ".endr\n"
                 : [passes] "+&r"(passes)
                 : [a] "r"(in.a), [b] "r"(in.b), [c] "r"(in.c), [iterations] "r"(iterations),
                   [factors] "r"(in.factors.data()), [registers] "r"(in.registers.data()),
                   [reads] "i"(reads), [scales] "i"(scales), [store] "i"(store)
                 : "cc", "memory", "x9", "x10", "x11", "x12", "v0", "v1", "v2", "v3", "v4", "v5",
                   "v6", "v7", "v16", "v17");
}

template <std::size_t... shape>
constexpr auto make_sweeps(std::index_sequence<shape...>) {
    return std::array<Sweep, sizeof...(shape)>{sweep<shape>...};
}

Sweep sweep_for(std::size_t shape, InstructionSet) {
    return make_sweeps(std::make_index_sequence<shapes.size()>()).at(shape);
}

} // namespace

const Routines& routines() {
    static constexpr Routines all{
        instruction_sets, add_integers, branch_predictably, jump_ahead, branch_randomly,
        load_words,       store_words,  add_doubles,        chase,      sweep_for};
    return all;
}

} // namespace evcheck::assembly
