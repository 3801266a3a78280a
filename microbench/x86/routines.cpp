// The benchmarks' loops for x86-64.
#include "microbench/assembly.hpp"

#include <utility>

namespace evcheck::assembly {
namespace {

std::vector<InstructionSet> instruction_sets() {
    using enum InstructionSet;
    if (!__builtin_cpu_supports("avx2")) {
        return {sse2};
    }
    return __builtin_cpu_supports("avx512f") ? std::vector{sse2, avx2, avx512}
                                             : std::vector{sse2, avx2};
}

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

std::uint64_t chase(std::uint64_t iterations, const Link* at) {
    std::uint64_t sum = 0;
    asm volatile("1:\n"
                 ".rept %c[links]\n"
                 "mov (%[at]), %[at]\n"
                 "add %[at], %[sum]\n"
                 ".endr\n"
                 "dec %[iterations]\n"
                 "jnz 1b\n"
                 : [at] "+r"(at), [sum] "+r"(sum), [iterations] "+r"(iterations)
                 : [links] "i"(links_per_iteration)
                 : "cc", "memory");
    return sum;
}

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
void sweep_with(Operands& in, std::uint64_t passes) {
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

template <std::size_t... shape>
constexpr auto make_sweeps(std::index_sequence<shape...>) {
    return std::array{std::array<Sweep, 3>{sweep_with<shape, InstructionSet::sse2>,
                                           sweep_with<shape, InstructionSet::avx2>,
                                           sweep_with<shape, InstructionSet::avx512>}...};
}

/// By shape, then by instruction set.
constexpr auto sweeps = make_sweeps(std::make_index_sequence<shapes.size()>());

Sweep sweep_for(std::size_t shape, InstructionSet set) {
    return sweeps.at(shape).at(static_cast<std::size_t>(set));
}

} // namespace

const Routines& routines() {
    static constexpr Routines all{
        instruction_sets, add_integers, branch_predictably, jump_ahead, branch_randomly,
        load_words,       store_words,  add_doubles,        chase,      sweep_for};
    return all;
}

} // namespace evcheck::assembly
