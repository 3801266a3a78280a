// Groups, presets and metrics, as a user meets them in the published files.
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {
namespace {

using nlohmann::json;

ProcessResult with_published(std::vector<std::string> arguments) {
    for (const char* folder :
         {"tables/likwid", "tables/intel-perfmon", "tables/perf-pmu-events", "derived"}) {
        arguments.insert(arguments.begin() + 1, {"--tables", shared_path(folder)});
    }
    return run_evcheck(arguments);
}

/// "severity rule message" of each finding, one to a line.
std::string finding_lines(const ProcessResult& result) {
    std::string lines;
    const json document = json::parse(result.out);
    for (const json& finding : document.at("findings")) {
        lines +=
            join({finding.at("severity"), finding.at("rule"), finding.at("message"), "\n"}, " ");
    }
    return lines;
}

TEST_CASE("a preset is looked up and listed like an event") {
    const TempDir folder;
    const std::string file = folder.write(
        "mine.csv",
        "CPU,skx\nPRESET,MY_SUM,DERIVED_INFIX,N0+2*N1,L1D:REPLACEMENT,L2_RQSTS:MISS:c=1\n");
    const ProcessResult result =
        run_evcheck({"my_sum", "--cpu", "SKX", "--tables", file, "--json"});
    REQUIRE(result.status == 0);
    const json document = json::parse(result.out);
    CHECK(document.at("unknown").empty());
    const json& preset = document.at("derived").at(0);
    CHECK(preset.at("source") == "papi");
    CHECK(preset.at("formula") == "L1D:REPLACEMENT+2*L2_RQSTS:MISS:c=1");
    CHECK(preset.at("events").at(0).at("config") == "0x151");
    CHECK(preset.at("events").at(1).at("config") == "0x1003f24");
    CHECK(run_evcheck({"list", "MY_S*", "--names", "--cpu", "SKX", "--tables", file}).out ==
          "MY_SUM\n");
    const ProcessResult elsewhere = run_evcheck({"MY_SUM", "--cpu", "HSW", "--tables", file});
    CHECK(elsewhere.status == 1);
    CHECK(mentions(elsewhere.out, "only for other CPUs: skylake-sp"));
}

TEST_CASE("a preset is found by what its name means") {
    const TempDir folder;
    const std::string file =
        folder.write("p.csv", "CPU,skx\nPRESET,PAPI_L1_DCM,NOT_DERIVED,L1D:REPLACEMENT\n");
    CHECK(mentions(
        run_evcheck({"list", "L1 data cache misses", "--cpu", "SKX", "--tables", file}).out,
        "PAPI_L1_DCM"));
}

TEST_CASE("presets that PAPI could not read are refused with the cause") {
    const TempDir folder;
    for (const auto& [text, cause] :
         {std::pair{"CPU;skx;;\r\nPRESET;A;NOT_DERIVED;L1D:REPLACEMENT\r\n",
                    "p.csv:1: the cells are separated by semicolons"},
          {"CPU\tskx\nPRESET\tA\tNOT_DERIVED\tL1D:REPLACEMENT\n", "separated by tabs"},
          {"\"CPU\",\"skx\"\n\"PRESET\",\"A\",\"NOT_DERIVED\",\"L1D:REPLACEMENT\"\n", "in quotes"},
          {"CPU,skylake\nPRESET,A,NOT_DERIVED,L1D:REPLACEMENT\n", "such as 'CPU,skx'"}}) {
        const ProcessResult result =
            run_evcheck({"A", "--cpu", "SKX", "--tables", folder.write("p.csv", text)});
        CHECK(result.status != 0);
        CHECK(mentions(result.err, cause));
    }
}

TEST_CASE("a baseline accepts a partly corrected group, but not the same fault on another CPU") {
    const TempDir folder;
    const std::string head = "EVENTSET\nPMC0 L1D_REPLACEMENT\n\nMETRICS\n";
    const std::string baseline = folder.path("known.json");
    const auto lint = [&](const std::string& option) {
        return run_evcheck({"lint", "--source", "likwid", "--tables", folder.path("groups"), option,
                            baseline})
            .status;
    };
    folder.write("groups/skylakeX/G.txt", head + "A PMC1\nB PMC2\n");
    lint("--write-baseline");
    CHECK(lint("--baseline") == 0);
    folder.write("groups/skylakeX/G.txt", head + "A PMC0\nB PMC2\n");
    CHECK(lint("--baseline") == 0);
    folder.write("groups/skylakeX/G.txt", head + "A PMC0\nB PMC3\n");
    CHECK(lint("--baseline") == 1);
    folder.write("groups/skylakeX/G.txt", head + "A PMC1\nB PMC2\n");
    folder.write("groups/ICX/G.txt", head + "A PMC1\nB PMC2\n");
    CHECK(lint("--baseline") == 1);
}

TEST_CASE("diff and fix know formulas") {
    const TempDir folder;
    const auto presets = [](const std::string& weight) {
        return "CPU,skx\nPRESET,MY_OPS,DERIVED_POSTFIX,N0|" + weight +
               "|*|,FP_ARITH:256B_PACKED_DOUBLE\n";
    };
    const std::string good = folder.write("good.csv", presets("4"));
    const std::string bad = folder.write("bad.csv", presets("8"));
    const ProcessResult worse = run_evcheck({"diff", good, bad, "--cpu", "SKX"});
    CHECK(worse.status == 1);
    CHECK(mentions(worse.out, "[flop-weight]"));
    CHECK(mentions(worse.out, "1 changed"));
    CHECK(run_evcheck({"diff", bad, bad, "--cpu", "SKX"}).status == 0);
    const ProcessResult fixed = run_process({"env", "-C", folder.path(), program_path(), "fix",
                                             "--write", "--cpu", "SKX", "--tables", "bad.csv"});
    CHECK(fixed.status == 0);
    CHECK(read_file(bad) == presets("4"));
}

TEST_CASE("explain accepts the command that a lookup gives") {
    if (!has_shared()) {
        return;
    }
    for (const auto& [name, cpu] : {std::pair{"PAPI_L2_TCA", "SKX"},
                                    {"MEM_DP", "SPR"},
                                    {"tma_memory_bound", "ICX"},
                                    {"tma_retiring", "ADL"},
                                    // These have events that Linux lacks or refuses.
                                    {"ENERGY", "ICX"},
                                    {"L3CACHE", "SNB"},
                                    {"tsx_cycles_per_elision", "ADL"},
                                    {"FLOPS_DP", "zen2"}}) {
        const json document =
            json::parse(with_published({"encode", name, "--cpu", cpu, "--json"}).out);
        REQUIRE(!document.at("derived").empty());
        for (const json& item : document.at("derived")) {
            const ProcessResult result =
                with_published({"explain", "--cpu", cpu, item.at("command")});
            INFO(result.out);
            CHECK(result.status == 0);
        }
    }
}

TEST_CASE("a group's cache lookups have the states that LIKWID selects by itself") {
    if (has_shared()) {
        CHECK(mentions(with_published({"encode", "CACHES", "--cpu", "SKX"}).out,
                       "filter_state=0x3ff"));
    }
}

TEST_CASE("explain checks metrics and groups") {
    if (!has_shared()) {
        return;
    }
    const auto said = [](const std::string& cpu, const std::string& command) {
        return finding_lines(with_published({"explain", "--json", "--cpu", cpu, command}));
    };
    CHECK(mentions(said("zen4", "perf stat --topdown ls"), "error unknown-metric"));
    CHECK(mentions(said("zen4", "perf stat -a -e l3_misses ls"), "takes it after -M"));
    CHECK(said("zen4", "perf stat -M PipelineL1,l3_misses -a ls").empty());
    CHECK(mentions(said("SKX", "perf stat -a -M tma_info_system_io_read_bw ls"), "counts writes"));
    CHECK(
        mentions(said("GNR", "likwid-perfctr -C 0 -g DIVIDE ls"), "spoils LIKWID's group DIVIDE"));
    CHECK(mentions(said("SKX", "likwid-perfctr -C 0 -g FLOPS_HP ls"), "warning unknown-metric"));
    const ProcessResult sound =
        with_published({"explain", "--strict", "--cpu", "SKX", "perf stat --topdown -a ls"});
    CHECK(sound.status == 0);
    CHECK(mentions(sound.out, "UOPS_RETIRED.RETIRE_SLOTS"));
    CHECK(
        run_evcheck({"explain", "--strict", "--cpu", "SKX", "perf stat --topdown -a ls"}).status ==
        3);
}

TEST_CASE("lint finds the known defects of the published formulas") {
    if (!has_shared()) {
        return;
    }
    const std::string lines = finding_lines(with_published({"lint", "--json"}));
    for (const char* expected :
         {"error incomplete-sum LIKWID's group MEM_SP: 'Memory bandwidth' sums 16 of the 48",
          "error incomplete-sum LIKWID's group CACHES",
          "error undefined-variable LIKWID's group MEM_DP: 'DP [MFLOP/s]' uses PMC3",
          "error counted-twice PAPI's preset PAPI_L2_TCA adds",
          "error refused-counter LIKWID's group SBOX",
          "error formula-event PAPI's preset PAPI_FML_INS",
          "error wrong-scale perf's metric L3_Cache_Fill_BW", "in the folder coffeelake"}) {
        CHECK(mentions(lines, expected));
    }
    // Sapphire Rapids has no thirteenth channel, and Zen 5's umask is no set of bits.
    for (const char* harmless :
         {"error incomplete-sum LIKWID's group MEM_DP", "counted-twice LIKWID's group FLOPS_DP",
          "broken-formula perf", "broken-formula Intel", "error formula-event perf", "ix86arch",
          "should count L2 misses"}) {
        INFO(harmless);
        CHECK(!contains(lines, harmless));
    }
}

} // namespace
} // namespace evcheck::test
