#include "eventdb/support/json.hpp"
#include "microbench/kernel.hpp"
#include "microbench/pinning.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {
namespace {

TEST_CASE("bench reports each run with its place and its bytes") {
    const unsigned cpu = current_affinity().back();
    const ProcessResult result =
        run_evcheck({"bench", "triad", "--size", "3MiB", "--passes", "4", "--runs", "2", "--pin",
                     std::to_string(cpu), "--json"});
    REQUIRE(result.status == 0);
    const Json runs = Json::parse(result.out).at("runs");
    REQUIRE(runs.size() == 2);
    CHECK(runs[1].at("kernel") == "triad");
    CHECK(runs[1].at("cpu") == cpu);
    CHECK(runs[1].at("node").is_number());
    CHECK(runs[1].at("bytes") == 12 << 20);
    CHECK(runs[1].at("seconds") > 0);
    CHECK(runs[1].at("correct") == true);
}

TEST_CASE("bench says what is wrong with its arguments") {
    const auto refusal = [](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), "bench");
        const ProcessResult result = run_evcheck(arguments);
        CHECK(result.status == 2);
        CHECK(result.out.empty());
        return result.err;
    };
    CHECK(mentions(refusal({"tried"}), "a[i] = s * b[i] + c[i]"));
    CHECK(mentions(refusal({"triad", "--size", "big"}), "--size takes bytes"));
    CHECK(mentions(refusal({"triad", "--size", "0"}), "at least 1536 bytes"));
    CHECK(mentions(refusal({"triad", "--size", "900TB"}), "is available"));
    CHECK(mentions(refusal({"triad", "--socket", "99"}), "cannot run on socket 99"));
    CHECK(mentions(refusal({"triad", "--node", "999"}), "cannot put memory on node 999"));
    CHECK(mentions(refusal({"triad", "--pin", "9000"}), "cannot run on CPU 9000"));
    CHECK(mentions(refusal({"triad", "--threads", "9000"}), "cannot pin 9000 threads"));
    CHECK(mentions(refusal({"triad", "--isa", "mmx"}), "not 'mmx'"));
    CHECK(mentions(refusal({"triad", "--isa", "neon"}), "this CPU has no neon"));
    CHECK(mentions(refusal({"triad", "--passes", "0"}), "at least 1"));
}

TEST_CASE("bench chooses an instruction set that the CPU has, on old ones under QEMU", "[system]") {
    if (!has_program("qemu-x86_64")) {
        return;
    }
    const auto bench = [](const char* cpu, std::string_view kernel, const char* more = "--json") {
        return run_process({"qemu-x86_64", "-cpu", cpu, program_path(), "bench",
                            std::string(kernel), "--size", "64KiB", "--passes", "2", more});
    };
    const auto set_on = [&](const char* cpu, std::string_view kernel) {
        const ProcessResult result = bench(cpu, kernel);
        INFO(cpu << ' ' << kernel << ": " << result.err);
        REQUIRE(result.status == 0);
        return Json::parse(result.out).at("runs").at(0).at("isa").get<std::string>();
    };
    for (const KernelInfo& kernel : all_kernels()) {
        CHECK(set_on("Opteron_G1", kernel.name) == "sse2");
    }
    CHECK(set_on("SandyBridge", "triad") == "sse2");
    CHECK(set_on("Haswell", "triad") == "avx2");
    CHECK(mentions(bench("Haswell", "triad", "--isa=avx512").err, "this CPU has no avx512"));
}

} // namespace
} // namespace evcheck::test
