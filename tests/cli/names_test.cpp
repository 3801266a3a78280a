// Events and CPUs under the names that people know, in lookups and in explain.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <map>

using namespace evcheck;
using namespace evcheck::test;

namespace {

using Cases = std::initializer_list<std::array<const char*, 3>>;

/// Intel's and LIKWID's tables, and unless `with_perf` is false perf's.
ProcessOptions public_tables(bool with_perf = true) {
    return {.environment = {"EVCHECK_TABLES=" + shared_path("tables/intel-perfmon") + ':' +
                            shared_path("tables/likwid") +
                            (with_perf ? ':' + shared_path("tables/perf-pmu-events") : "")}};
}

Json document_of(std::vector<std::string> arguments, const ProcessOptions& options = {}) {
    arguments.insert(arguments.begin() + 1, "--json");
    return Json::parse(run_evcheck(arguments, options).out);
}

std::string perf_spec_of(const std::string& name, const char* cpu,
                         const ProcessOptions& options = {}) {
    const Json matches = document_of({"encode", name, "--cpu", cpu}, options)["matches"];
    return matches.empty() ? "no match for " + name : matches[0]["perf"].get<std::string>();
}

/// "SEVERITY RULE: MESSAGE" for each error and warning.
std::string complaints(const std::string& events, const char* cpu,
                       const ProcessOptions& options = {}) {
    const Json document = document_of(
        {"explain", "--cpu", cpu, "--", "perf", "stat", "-a", "-e", events, "true"}, options);
    std::string text;
    for (const Json& finding : document["findings"]) {
        if (finding["severity"] != "note") {
            text += finding["severity"].get<std::string>() + ' ' +
                    finding["rule"].get<std::string>() + ": " +
                    finding["message"].get<std::string>() + '\n';
        }
    }
    return text;
}

} // namespace

TEST_CASE("a CPU is known by its product name, a compiler's name and its numbers") {
    for (const auto& [name, model] : std::initializer_list<std::pair<const char*, const char*>>{
             {"Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz", "skylake-sp"},
             {"Xeon Gold 6248R", "cascadelake"},
             {"Intel(R) Xeon(R) Platinum 8380H", "cascadelake"},
             {"Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz", "icelake-sp"},
             {"Intel(R) Xeon(R) Platinum 8480+", "sapphirerapids"},
             {"INTEL(R) XEON(R) PLATINUM 8581C", "emeraldrapids"},
             {"Intel(R) Xeon(R) 6980P", "graniterapids"},
             {"Intel(R) Xeon(R) 6780E", "sierraforest"},
             {"model name\t: Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", "broadwell-ep"},
             {"E5-2687Wv3", "haswell-ep"},
             {"Intel(R) Xeon(R) CPU E5-2670 0 @ 2.60GHz", "sandybridge-ep"},
             {"Intel(R) Xeon(R) CPU E7- 4850  @ 2.00GHz", "westmere-ex"},
             {"Intel(R) Xeon(R) CPU           E5450  @ 3.00GHz", "penryn"},
             {"Xeon X5650", "westmere-ep"},
             {"Intel(R) Xeon Phi(TM) CPU 7250 @ 1.40GHz", "knightslanding"},
             {"Intel(R) Core(TM) i7-6700K CPU @ 4.00GHz", "skylake"},
             {"Core i7-6850K", "broadwell-ep"},
             {"i7-1065G7", "icelake"},
             {"i7-10700", "skylake"},
             {"11th Gen Intel(R) Core(TM) i7-11800H @ 2.30GHz", "tigerlake"},
             {"11th Gen Intel(R) Core(TM) i7-11700K @ 3.60GHz", "rocketlake"},
             {"13th Gen Intel(R) Core(TM) i9-13900K", "alderlake"},
             {"Intel(R) Core(TM) Ultra 7 155H", "meteorlake"},
             {"Intel(R) Core(TM)2 Duo CPU     E8400  @ 3.00GHz", "penryn"},
             {"Intel Xeon Processor (Skylake, IBRS)", "skylake-sp"},
             {"AMD EPYC 7R32 48-Core Processor", "zen2"},
             {"AMD EPYC 7763 64-Core Processor", "zen3"},
             {"AMD EPYC 9754 128-Core Processor", "zen4c"},
             {"AMD EPYC-Milan Processor", "zen3"},
             {"AMD Ryzen 5 3400G with Radeon Vega Graphics", "zen1"},
             {"AMD Ryzen 7 5700U with Radeon Graphics", "zen2"},
             {"AMD Ryzen 7 PRO 7840U w/ Radeon 780M Graphics", "zen4"},
             {"AMD Ryzen Threadripper PRO 5995WX 64-Cores", "zen3"},
             {"znver3", "zen3"},
             {"skylake-avx512", "skylake-sp"},
             {"core-avx2", "haswell"},
             {"06-4f-01", "broadwell-ep"},
             {"0x50657", "cascadelake"},
             {"0xa10f11", "zen4"},
             {"Intel64 Family 6 Model 85 Stepping 4", "skylake-sp"},
             {"family 25, model 1", "zen3"}}) {
        CAPTURE(name);
        CHECK(describe(select_cpus(name)) == model);
    }
    // Cannon Lake has no model here, and the others do not say which they are.
    for (const char* name :
         {"i3-8121U", "Intel(R) Xeon(R) CPU @ 2.20GHz", "AMD EPYC Processor", "Xeon Gold"}) {
        CHECK_THROWS_AS(select_cpus(name), UsageError);
    }
}

TEST_CASE("a model in decimal, or a family in hex, gets the right id as a hint") {
    for (const auto& [id, meant] :
         {std::pair{"GenuineIntel-6-143", "GenuineIntel-6-8F"},
          std::pair{"6-85-4", "GenuineIntel-6-55-4"}, std::pair{"106", "GenuineIntel-6-6A"},
          std::pair{"GenuineIntel-6-79", "GenuineIntel-6-4F"},
          std::pair{"GenuineIntel-6-85", "GenuineIntel-6-55"},
          std::pair{"AuthenticAMD-19-1", "AuthenticAMD-25-1"}}) {
        CHECK(mentions(run_evcheck({"cycles", "--cpu", id}).err, meant));
    }
    CHECK(run_evcheck({"cycles", "--cpu", "GenuineIntel-6-55"}).err.empty());
}

TEST_CASE("PAPI's, LIKWID's, VTune's and perf's spellings find the event") {
    for (const auto& [name, cpu, spec] :
         Cases{{"perf::PERF_COUNT_HW_CACHE_MISSES", "SKX", "cpu/event=0x2e,umask=0x41/"},
               {"perf_event:::perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS:u", "SKX",
                "cpu/event=0x51,umask=0x1/u"},
               {"perf::L1-DCACHE-LOAD-MISSES", "SKX", "cpu/event=0x51,umask=0x1/"},
               {"ix86arch::LLC_MISSES", "SKX", "cpu/event=0x2e,umask=0x41/"},
               {"perf_raw::r3f24", "BDX", "cpu/event=0x24,umask=0x3f/"},
               {"skx_unc_imc0::UNC_M_CAS_COUNT:RD:cpu=0", "SKX", "uncore_imc/event=0x4,umask=0x3/"},
               {"L2_RQSTS:MISS:period=1000", "BDX", "cpu/event=0x24,umask=0x3f/"},
               {"L2_RQSTS.MISS:sa=200003:USR=YES:OS=NO", "BDX", "cpu/event=0x24,umask=0x3f/u"},
               {"{L2_RQSTS.MISS,L2_RQSTS.REFERENCES}:u", "BDX", "cpu/event=0x24,umask=0x3f/u"},
               {"GENERIC_EVENT:PMC0:CONFIG=0x24:UMASK=0x3f:THRESHOLD=0x1", "BDX",
                "cpu/event=0x24,umask=0x3f,cmask=1/"},
               {"GENERIC_EVENT:MBOX0C0:CONFIG=0x4:UMASK=0x3", "BDX",
                "uncore_imc/event=0x4,umask=0x3/"},
               {"L2-load-misses", "SKX", "cpu/event=0xb7,umask=0x1,offcore_rsp=0x3ffc020001/"}}) {
        CHECK(perf_spec_of(name, cpu) == spec);
    }
}

TEST_CASE("each spelling that a lookup prints for LIKWID leads back to the same code") {
    if (!has_shared()) {
        return;
    }
    CHECK(perf_spec_of("OFFCORE_RESPONSE_1_OPTIONS:PMC3:MATCH0=0x1:MATCH1=0x6004", "JKT",
                       public_tables()) == "cpu/event=0xbb,umask=0x1,offcore_rsp=0x60040001/");
    for (const char* cpu : {"BDX", "zen4"}) {
        const Json listed = document_of({"list", "--cpu", cpu}, public_tables());
        std::map<std::string, std::string> specs;
        ProcessOptions options = public_tables();
        for (const Json& match : listed["matches"]) {
            if (match.contains("likwid") && match["pmu"] == "cpu" && !match["perf"].is_null() &&
                specs.emplace(match["likwid"], match["perf"]).second) {
                options.input += match["likwid"].get<std::string>() + '\n';
            }
        }
        REQUIRE(specs.size() > 200);
        const Json found = document_of({"encode", "--cpu", cpu}, options);
        for (const Json& match : found["matches"]) {
            if (const auto own = specs.find(match["query"]);
                own != specs.end() && match["perf"] == own->second) {
                specs.erase(own);
            }
        }
        CHECK(Json(specs).dump() == "{}");
    }
}

TEST_CASE("encode warns of an entry that is known to be wrong, and gives the right value") {
    const std::string name = "OFFCORE_RESPONSE_0:ANY_REQUEST:LOCAL_DRAM_AND_REMOTE_CACHE_HIT";
    const ProcessResult result = run_evcheck({name, "--cpu", "westmere-ex"});
    CHECK(result.status == 0);
    CHECK(mentions(result.out, "offcore_rsp=0x40ff"));
    CHECK(document_of({"encode", name, "--cpu", "westmere-ep"})["findings"].empty());
    CHECK(document_of({"encode", "UNC_M_RD_CAS_RANK0:BANKG1", "--cpu", "HSX"})["findings"].at(
              0)["expected"] == "uncore_imc/event=0xb0,umask=0x12/");
    CHECK(document_of({"encode", "L3_LAT_CACHE:REFERENCE", "--cpu", "SNB"})["findings"].at(
              0)["expected"] == "cpu/event=0x2e,umask=0x4f/");
}

TEST_CASE("explain knows which of the kernel's names a CPU has") {
    for (const auto& [events, cpu, said] :
         Cases{{"slots", "SKX", "error unknown-event"},
               {"slots", "SKX", "topdown-total-slots"},
               {"{slots,topdown-mem-bound}", "ICX", "no event topdown-mem-bound"},
               {"cpu/mem-loads,ldlat=30/", "zen3", "no event mem-loads"},
               {"cpu_atom/slots/", "ADL", "belongs to cpu_core"},
               {"uncore_imc/data_reads/", "SPR", "uncore_imc/cas_count_read/"},
               {"power/energy-ram/", "zen4", "only energy-pkg"},
               {"bus-cycles", "zen4", "warning generic-unsupported"},
               {"ref-cycles", "zen3", "warning generic-unsupported"},
               {"L2-load-misses", "SKX", "warning generic-alias"},
               {"l1-dcache-loads", "SKX", "For -e it is L1-dcache-loads"},
               {"perf::cycles", "SKX", "error foreign-name"}}) {
        CHECK(mentions(complaints(events, cpu), said));
    }
    for (const auto& [events, cpu] :
         {std::pair{"{slots,topdown-mem-bound}", "SPR"}, std::pair{"topdown-total-slots", "GLM"},
          std::pair{"cpu/branch-brs/", "zen3"}, std::pair{"tx-start,cycles-t", "BDX"},
          std::pair{"LLC-load-misses,cache-misses", "K10"}, std::pair{"power/energy-ram/", "SPR"},
          std::pair{"LLC-loads,LLC-load-misses", "SKX"}, std::pair{"LLC-loads", "pantherlake"}}) {
        CHECK(complaints(events, cpu).empty());
    }
}

TEST_CASE("explain traces a name or code to its CPU, and finds what a code lost") {
    if (!has_shared()) {
        return;
    }
    for (const auto& [events, cpu, said] :
         Cases{{"r14a3", "SKX", "CYCLE_ACTIVITY.STALLS_MEM_ANY is r140014a3"},
               {"r20d1", "ADL", "MEM_LOAD_UOPS_RETIRED.HITM on cpu_atom"},
               {"r01c6", "SPR", "no frontend value"},
               {"uncore_cbox/event=0x34,umask=0x11/", "BDX", "filter_state"},
               {"r5302c7", "zen2", "On Intel's broadwell"},
               {"r5302c7", "zen2", "it is FP_ARITH_INST_RETIRED.SCALAR_SINGLE"},
               {"r700FE5F", "zen4", "On amd_df it is local_processor_read_data_beats_cs1"},
               {"mem_load_l3_miss_retired.remote_dram", "SKL", "skylake-sp"},
               {"fp_arith_inst_retired.scalar_double", "zen3", "on this CPU: fp_ret_sse_avx_ops"},
               {"offcore_response.demand_data_rd.l3_miss_local_dram.snoop_miss_or_no_fwd", "ICX",
                "ocr.demand_data_rd.local_dram"}}) {
        CHECK(mentions(complaints(events, cpu, public_tables()), said));
    }
    CHECK(complaints("r3c,rc0,r412e,r81d0,r82d0,rc4", "ADL", public_tables()).empty());
    CHECK(complaints("r60006a3,uncore_cbox/event=0x34,umask=0x11,filter_state=1/", "BDX",
                     public_tables())
              .find("missing-field") == std::string::npos);
    CHECK(complaints("amd_l3/event=0x4,umask=0x1,enallslices=1,enallcores=1,threadmask=3,"
                     "name=l3_lookup_state.l3_miss/",
                     "zen4", public_tables())
              .empty());
}

TEST_CASE("a name that only perf has is no error without perf's table") {
    if (has_shared()) {
        CHECK(
            complaints("llc_misses.mem_read", "CLX", public_tables(false)).starts_with("warning"));
        CHECK(complaints("llc_misses.mem_read", "CLX", public_tables()).empty());
        CHECK(complaints("llc_misses.mem_raed", "CLX", public_tables()).starts_with("error"));
    }
}

TEST_CASE("decode tells what a code without a name is on other CPUs") {
    CHECK(mentions(run_evcheck({"decode", "r530110", "--cpu", "zen4"}).out, "FP_COMP_OPS_EXE:X87"));
}

TEST_CASE("list takes words in any order, and puts names before descriptions") {
    const std::string listed = run_evcheck({"list", "miss l3 load", "--cpu", "SKX"}).out;
    CHECK(mentions(listed, "MEM_LOAD_RETIRED:L3_MISS"));
    CHECK(!contains(listed, "L2_RQSTS:MISS"));
    CHECK(listed.starts_with("MEM_LOAD"));
    CHECK(mentions(run_evcheck({"list", "llc load", "--cpu", "SKX"}).out, "LLC-load-misses"));
}

TEST_CASE("no control character of a table reaches the terminal") {
    const TempDir folder;
    const std::string bad = R"(\u001b[2J\u009b2J\u0007)";
    const std::string entry = replace_all(
        R"({"EventName": "OURS.A@", "EventCode": "0x11", "UMask": "0x77", "BriefDescription": "@",
            "Errata": "@", "Counter": "0"},
           {"EventName": "UNC_OURS.B", "EventCode": "0x11", "UMask": "0x77", "Unit": "X@", "Filter": "@"},
           {"EventName": "L2_RQSTS.MISS", "EventCode": "0x24", "UMask": "0x77", "BriefDescription": "@"})",
        "@", bad);
    folder.write("mapfile.csv", "GenuineIntel-6-4F,V\x1b[2J,/core\x1b.json,core\n");
    folder.write("core\x1b.json", R"({"Events": [)" + entry + "]}");
    for (const std::vector<std::string>& arguments :
         std::initializer_list<std::vector<std::string>>{
             {"list", "ours"},
             {"list", "ours", "--names"},
             {"encode", "UNC_OURS.B", "OURS.A", "L2_RQSTS.MISS"},
             {"decode", "r7711", "r7611"},
             {"cpus"}}) {
        for (const char* cpu : {"BDX", "SKX"}) {
            std::vector<std::string> whole = arguments;
            whole.insert(whole.end(), {"--cpu", cpu, "--tables", folder.path()});
            const ProcessResult result = run_evcheck(whole);
            const std::string said = result.out + result.err;
            CAPTURE(arguments, cpu, said);
            CHECK(result.status < 2);
            CHECK(said.find_first_of("\x1b\x07\x9b") == std::string::npos);
        }
    }
}
