// Made-up output of perf stat, through the whole program.
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstdlib>

namespace evcheck::test {
namespace {

constexpr std::string_view local_reads = "cpu/event=0xb7,umask=1,offcore_rsp=0x6040007f7/";
constexpr std::string_view remote_reads = "cpu/event=0xb7,umask=1,offcore_rsp=0x63bc007f7/";

ProcessResult judge_text(const std::string& text,
                         std::vector<std::string> options = {"--cpu", "BDX"}) {
    options.insert(options.begin(), {"judge", "-"});
    return run_evcheck(options, {.input = text});
}

std::string unwrapped(const std::string& text) {
    const std::vector<std::string_view> all = words(text);
    return join({all.begin(), all.end()}, " ");
}

/// The controllers read 1,500,000,000 lines.
std::string table_with(const std::string& local) {
    return fmt::format(
        " Performance counter stats for 'system wide':\n\n"
        "  91,552.73 MiB  uncore_imc/cas_count_read/\n  {}      {}\n  100,000      {}\n\n"
        "  10.000000000 seconds time elapsed\n",
        local, local_reads, remote_reads);
}

std::string csv_with(const std::string& local, unsigned cpus) {
    return fmt::format("91552.73;MiB;uncore_imc/cas_count_read/;10000000000;100.00;;\n"
                       "{0};;{1};{3}0000000000;100.00;;\n100000;;{2};{3}0000000000;100.00;;\n",
                       local, local_reads, remote_reads, cpus);
}

} // namespace

TEST_CASE(
    "a recording whose sides may differ in reach neither passes nor fails, and says what to do") {
    const auto [from, to, remedy] = GENERATE(table<std::string, std::string, std::string>(
        {{"'system wide'", "'CPU(s) 0-17'", "-a instead of -C"},
         {"'system wide'", "'./stream'", "record with -a"},
         {"'system wide'", "process id '4711'", "record with -a"},
         {"7f7/", "7f7/u", "without modifiers"},
         {"7f7/", "7f7/k", "without modifiers"},
         {"7f7/", "7f7/H", "without modifiers"},
         {"7f7/", "7f7/  user.slice", "without -G"},
         {"7f7/", "7f7/  (80.00%) <- hm", "count fewer events"},
         {"imc/", "imc_3/", "without a number"},
         {"10.000000000", "900.000000000", "several GB/s"}}));
    for (const auto& [local, status] :
         {std::pair("1,490,000,000", 0), {"700,000,000", 1}, {"3,000,000,000", 1}}) {
        CHECK(judge_text(table_with(local)).status == status);
        const ProcessResult result = judge_text(replace_all(table_with(local), from, to));
        CHECK(result.status == 3);
        CHECK(mentions(unwrapped(result.out), remedy));
    }
    CHECK(judge_text(replace_all(table_with("700,000,000"), "7f7/", "7f7/uk")).status == 1);
}

TEST_CASE(
    "output without a heading fails only on the user's word, or beside a like run that passes") {
    const std::string low = csv_with("700000000", 36);
    CHECK(judge_text(low).status == 3);
    CHECK(judge_text(low + csv_with("1490000000", 36)).status == 1);
    CHECK(judge_text(csv_with("700000000", 1) + csv_with("1490000000", 36)).status == 0);
    const ProcessResult vouched = judge_text(low, {"--cpu", "BDX", "--whole-machine", "--json"});
    CHECK(vouched.status == 1);
    CHECK(judge_text(vouched.out, {}).status == 1);
}

TEST_CASE("a failure of two events together refutes no table") {
    CHECK(mentions(unwrapped(judge_text(table_with("700,000,000")).out), "this refutes"));
    const ProcessResult silent = judge_text(table_with("500"));
    CHECK(silent.status == 1);
    CHECK_FALSE(mentions(unwrapped(silent.out), "refutes"));
}

TEST_CASE("a workload's JSON before perf's output is not taken for a saved result") {
    CHECK(judge_text("{\n  \"format\": 1,\n  \"command\": \"bench\"\n}\n" +
                     table_with("1,490,000,000"))
              .status == 0);
}

TEST_CASE("judge explains the events of the output") {
    const std::string text =
        "  0      r243f\n  <not supported>      cycles:pp\n  7      instructions:p\n";
    const ProcessResult result = judge_text(text);
    CHECK(result.status == 1);
    CHECK(mentions(result.out, "r3f24"));
    CHECK_FALSE(mentions(result.out, "Offcore against uncore"));

    const std::string saved = judge_text(text, {"--cpu", "BDX", "--json"}).out;
    const nlohmann::json findings = nlohmann::json::parse(saved)["findings"];
    REQUIRE(findings.size() >= 2);
    CHECK(std::ranges::count_if(findings, [](const nlohmann::json& finding) {
              return finding["rule"] == "precise-counting" && finding["line"] == 2;
          }) == 1);
    CHECK_FALSE(mentions(findings.dump(), "instructions:p"));

    const TempDir folder;
    CHECK(mentions(
        run_evcheck({"report", "-", "--format", "bugs", "--out", folder.path()}, {.input = saved})
            .out,
        "No bug report"));
    // Nobody said that the file is from this machine.
    CHECK(judge_text(text, {}).status == 3);
}

TEST_CASE("on a hybrid CPU <not counted> is the other core type, unless that type counted") {
    const std::string rows =
        "  9      cpu_atom/cycles/\n  <not counted>      cpu_core/cycles/  (0.00%)\n";
    const std::string absent = unwrapped(judge_text(rows, {"--cpu", "ADL"}).out);
    CHECK(mentions(absent, "never ran on this core type"));
    CHECK_FALSE(mentions(absent, "Count fewer events"));
    CHECK(mentions(
        unwrapped(judge_text(rows + "  9      cpu_core/branches/\n", {"--cpu", "ADL"}).out),
        "Count fewer events"));
}

TEST_CASE("the most rows that a file may have fit into 1 GiB") {
    if (std::getenv("ASAN_OPTIONS") != nullptr) {
        skip("the address sanitizer needs more address space");
        return;
    }
    std::string text;
    for (int group = 0; group < 200'000; ++group) {
        text += fmt::format("5000000;;{};/slice/{};1000000000;100.00;;\n", local_reads, group);
    }
    const TempDir folder;
    const ProcessResult result = run_process(
        {"sh", "-c", R"(ulimit -v 1048576; exec "$0" judge --cpu BDX --json "$1" >/dev/null)",
         program_path(), folder.write("cgroups.csv", text)});
    INFO(result.err);
    CHECK(result.status == 3);
}

} // namespace evcheck::test
