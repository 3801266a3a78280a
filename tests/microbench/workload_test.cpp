#include "microbench/bench.hpp"
#include "microbench/byte_size.hpp"
#include "microbench/machine_error.hpp"
#include "microbench/pinning.hpp"
#include "microbench/topology.hpp"
#include "microbench/workload.hpp"
#include "support/catch.hpp"

#include <sched.h>
#include <sys/resource.h>

namespace evcheck::test {
namespace {

long page_faults() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

TEST_CASE("every kernel computes its result, on one thread and on several") {
    const std::vector<unsigned> allowed = current_affinity();
    const auto cpus = GENERATE_COPY(std::vector{allowed.front()},
                                    std::vector{allowed.front(), allowed.back(), allowed.front()});
    for (const KernelInfo& kernel : all_kernels()) {
        for (const InstructionSet set : usable_instruction_sets()) {
            INFO(kernel.name << " with " << to_string(set));
            Workload workload(
                {.kernel = kernel.kernel, .bytes = 100'003, .cpus = cpus, .instruction_set = set});
            CHECK_FALSE(workload.result_is_correct());
            CHECK(workload.run(3) > 0);
            CHECK(workload.result_is_correct());
            workload.run(2);
            CHECK(workload.result_is_correct());
        }
    }
}

TEST_CASE("a workload pins its caller and then lets it go") {
    const std::vector<unsigned> before = current_affinity();
    {
        const Workload workload({.kernel = Kernel::branches, .cpus = {before.back()}});
        CHECK(sched_getcpu() == static_cast<int>(before.back()));
        CHECK(current_affinity() == std::vector{before.back()});
    }
    CHECK(current_affinity() == before);
}

TEST_CASE("first touch falls outside the measured window") {
    Workload workload({.bytes = 64 << 20, .cpus = {current_affinity().front()}});
    const long before = page_faults();
    workload.run(1);
    // The arrays span 32 huge pages; the code itself may still fault in a few.
    CHECK(page_faults() - before < 10);
}

TEST_CASE("a buffer's pages appear on its node once they are touched") {
    const unsigned node = discover_topology().usable_nodes().back();
    Buffer buffer(5000 * page_bytes, node, PageSize::small);
    if (!buffer.placement().unknown_because.empty()) {
        skip(buffer.placement().unknown_because);
        return;
    }
    CHECK(buffer.placement().share_on(node) == 0.0);
    const long before = page_faults();
    buffer.touch_pages();
    const long faults = page_faults() - before;
    CHECK(faults >= 5000);
    CHECK(faults < 5010);
    CHECK(buffer.placement().pages_on_node == std::map<unsigned, std::uint64_t>{{node, 5000}});
    CHECK(buffer.placement().share_on(node + 1) == 0.0);
}

TEST_CASE("what the machine cannot do is refused with the reason") {
    const std::vector<unsigned> before = current_affinity();
    const auto refusal = [](const KernelSetup& setup) {
        return error_of([&] { const Workload workload(setup); });
    };
    const unsigned cpu = before.front();
    CHECK(mentions(refusal({.bytes = 1 << 20}), "no CPU"));
    CHECK(mentions(refusal({.bytes = 1 << 20, .cpus = {9000}}), "cannot run on CPU 9000"));
    CHECK(mentions(refusal({.bytes = 1 << 20, .cpus = {cpu, 9000}}), "cannot run on CPU 9000"));
    CHECK(mentions(refusal({.bytes = 1000, .cpus = {cpu}}), "at least 1536 bytes"));
    CHECK(mentions(refusal({.bytes = 1 << 20, .cpus = {cpu}, .node = 5000}), "on node 5000"));
    CHECK(mentions(refusal({.bytes = std::uint64_t{1} << 60, .cpus = {cpu}}), "cannot allocate"));
    CHECK(current_affinity() == before);
}

TEST_CASE("a wrong result or misplaced pages discredit a timing") {
    BenchResult result{.setup = {.node = 1}, .correct = true};
    result.placement = {.pages = 100, .pages_on_node = {{1, 100}}};
    CHECK(problem_of(result).empty());
    result.placement.pages_on_node = {{0, 40}, {1, 60}};
    CHECK(mentions(problem_of(result), "only 60.0% of the pages are on node 1"));
    result.correct = false;
    CHECK(mentions(problem_of(result), "wrong result"));
}

TEST_CASE("sizes are read as coreutils reads them") {
    CHECK(parse_size("4096") == 4096U);
    CHECK(parse_size("0x1000") == 4096U);
    CHECK(parse_size("1e9") == 1'000'000'000U);
    CHECK(parse_size("1GB") == 1'000'000'000U);
    CHECK(parse_size(" 1.5 gib ") == 3U << 29);
    CHECK(parse_size("64K") == 65536U);
    for (const char* bad : {"", "GB", "-1", "1X", "1,5GB", "nan", "inf", "1e30", "1GBs"}) {
        INFO(bad);
        CHECK_FALSE(parse_size(bad));
    }
    CHECK(format_size(3U << 29) == "1.5 GiB");
}

} // namespace
} // namespace evcheck::test
