// Holds each kernel's stated cost against what the CPU really executes: a child process is stepped
// one instruction at a time, and objdump says what each instruction is.
#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "microbench/pinning.hpp"
#include "microbench/workload.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace evcheck::test {
namespace {

/// The address of each instruction, in the order they ran.
using Trace = std::vector<std::uint64_t>;
/// How often the instruction at each address ran.
using Profile = std::map<std::uint64_t, std::uint64_t>;

/// Nothing where tracing is forbidden.
std::optional<Trace> step_through(const KernelSetup& setup, std::uint64_t passes) {
    const pid_t child = fork();
    if (child == 0) {
        Workload workload(setup);
        workload.run(1); // resolves the lazily bound symbols
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) {
            asm volatile("int3");
            workload.run(passes);
            asm volatile("ud2");
        }
        _exit(0);
    }
    Trace trace;
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        if (WSTOPSIG(status) == SIGILL) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            return trace;
        }
        user_regs_struct registers{};
        ptrace(PTRACE_GETREGS, child, nullptr, &registers);
        trace.push_back(registers.rip);
        ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr);
    }
    return std::nullopt;
}

/// What was added to the program's addresses when it was loaded.
std::uint64_t load_offset() {
    std::uint64_t offset = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* first, std::size_t, void* result) {
            *static_cast<std::uint64_t*>(result) = first->dlpi_addr;
            return 1;
        },
        &offset);
    return offset;
}

void add_instruction(std::string_view text, std::uint64_t times, KernelCost& cost) {
    const std::string_view mnemonic = words(text).front();
    cost.instructions += times;
    (mnemonic == "jmp" ? cost.jumps : cost.branches) += mnemonic.starts_with('j') ? times : 0;
    // In AT&T syntax the target comes last.
    if (text.ends_with(')')) {
        cost.stores += times;
    } else if (contains(text, "(")) {
        cost.loads += times;
    }
    if (mnemonic.ends_with("addpd") || mnemonic.ends_with("mulpd")) {
        cost.fp_instructions += times;
        cost.flops += times * (contains(text, "%zmm") ? 8U : contains(text, "%ymm") ? 4U : 2U);
    } else if (mnemonic == "addsd") {
        cost.fp_instructions += times;
        cost.flops += times;
    }
}

/// The kernel's loop is the last stretch of the program's own instructions that all ran often.
Profile loop_of(const Trace& trace, std::uint64_t often) {
    Profile all;
    for (const std::uint64_t address : trace) {
        ++all[address];
    }
    const std::uint64_t offset = load_offset();
    const auto in_loop = [&](std::uint64_t address) {
        return all[address] >= often && address - offset < std::uint64_t{1} << 30;
    };
    Profile loop;
    for (auto step = std::find_if(trace.rbegin(), trace.rend(), in_loop);
         step != trace.rend() && in_loop(*step); ++step) {
        ++loop[*step];
    }
    return loop;
}

KernelCost cost_by_objdump(const Profile& profile) {
    const std::uint64_t offset = load_offset();
    const ProcessResult listing =
        run_process({"objdump", "-d", "--no-show-raw-insn",
                     "--start-address=" + hex(profile.begin()->first - offset),
                     "--stop-address=" + hex(profile.rbegin()->first - offset + 16),
                     fmt::format("/proc/{}/exe", getpid())});
    KernelCost cost;
    for (const std::string_view line : split(listing.out, '\n')) {
        const std::size_t colon = line.find(":\t");
        const auto address = parse_hex(line.substr(0, colon));
        if (colon != std::string_view::npos && address && profile.contains(*address + offset)) {
            add_instruction(trim(line.substr(colon + 2)), profile.at(*address + offset), cost);
        }
    }
    return cost;
}

TEST_CASE("every kernel executes exactly the instructions that its cost states") {
    if (!has_program("objdump")) {
        return;
    }
    for (const KernelInfo& kernel : all_kernels()) {
        for (const auto set :
             {InstructionSet::sse2, InstructionSet::avx2, InstructionSet::avx512}) {
            const bool has_variants =
                kernel.family == KernelFamily::stream || kernel.kernel == Kernel::vector_flops;
            if (set > (has_variants ? widest_instruction_set() : InstructionSet::sse2)) {
                continue;
            }
            INFO(fmt::format("{} with {}", kernel.name, to_string(set)));
            const KernelSetup setup{.kernel = kernel.kernel,
                                    .bytes = 3 * least_bytes(kernel.kernel),
                                    .cpus = {current_affinity().front()},
                                    .instruction_set = set};
            const std::uint64_t passes = kernel.family == KernelFamily::loop ? 1 : 5;
            const auto trace = step_through(setup, passes);
            if (!trace) {
                skip("this system forbids ptrace");
                return;
            }
            const Profile loop = loop_of(*trace, 5);
            REQUIRE_FALSE(loop.empty());
            const KernelCost seen = cost_by_objdump(loop);
            const KernelCost stated = cost_of(setup, passes);
            CHECK(seen.instructions == stated.instructions);
            CHECK(seen.branches == stated.branches);
            CHECK(seen.jumps == stated.jumps);
            CHECK(seen.loads == stated.loads);
            CHECK(seen.stores == stated.stores);
            CHECK(seen.fp_instructions == stated.fp_instructions);
            CHECK(seen.flops == stated.flops);

            if (kernel.kernel == Kernel::mispredictions) {
                // Each way of the random branch has three instructions, taken about half the time.
                CHECK(std::ranges::count_if(loop, [&](const auto& entry) {
                          return entry.second > stated.mispredictions * 9 / 10 &&
                                 entry.second < stated.mispredictions * 11 / 10;
                      }) == 6);
            }
        }
    }
}

TEST_CASE("traffic follows STREAM's convention, with write-allocate as a range") {
    // McCalpin's stream.c counts 3 * sizeof(double) * N for triad, and 2 * for copy.
    constexpr std::uint64_t elements = 1 << 20;
    constexpr std::uint64_t lines = elements / 8;
    const KernelCost triad = cost_of({.kernel = Kernel::triad, .bytes = 24 * elements}, 1);
    CHECK(triad.bytes == 24 * elements);
    CHECK(triad.flops == 2 * elements);
    CHECK(triad.least_lines_read == 2 * lines);
    CHECK(triad.most_lines_read == 3 * lines);
    CHECK(triad.lines_written == lines);

    const KernelCost copy =
        cost_of({.kernel = Kernel::copy_nt, .bytes = 16 * elements, .cpus = {0, 1, 2, 3}}, 10);
    CHECK(copy.bytes == 160 * elements);
    CHECK(copy.least_lines_read == 10 * lines);
    CHECK(copy.most_lines_read == 10 * lines);
}

} // namespace
} // namespace evcheck::test
