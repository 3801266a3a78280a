// encode, decode, list and cpus, through the real program.
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "support/build_path.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

using namespace evcheck;
using namespace evcheck::test;

namespace {

Json matches_of(std::vector<std::string> arguments, const ProcessOptions& options = {}) {
    arguments.emplace_back("--json");
    const ProcessResult result = run_evcheck(arguments, options);
    CAPTURE(result.err);
    REQUIRE(result.status == 0);
    const Json document = Json::parse(result.out);
    CHECK(document["format"] == 1);
    return document["matches"];
}

std::string config_of(const std::string& name, const char* cpu) {
    return matches_of({"encode", name, "--cpu", cpu}).at(0)["config"];
}

} // namespace

TEST_CASE("a lookup gives libpfm4's code, the fields and perf's spellings") {
    const ProcessResult result = run_evcheck({"L2_RQSTS:MISS", "--cpu", "broadwell-ex"});
    CHECK(result.status == 0);
    for (const char* part : {"0x533f24", "event 0x24, umask 0x3f", "r3f24",
                             "cpu/event=0x24,umask=0x3f/", "evcheck fetch"}) {
        CHECK(mentions(result.out, part));
    }
    CHECK(!contains(result.out, "\x1b"));
}

TEST_CASE("a libpfm4 prefix chooses the CPUs, and the second word is explained") {
    const std::string name = "wsm_dp::OFFCORE_RESPONSE_0:ANY_REQUEST:REMOTE_DRAM";
    const Json match = matches_of({name}).at(0);
    CHECK(match["codes"].dump() == R"(["0x5301b7","0x20ff"])");
    CHECK(match["cpus"].dump() == R"(["GenuineIntel-6-2C","GenuineIntel-6-2F"])");
    CHECK(match["config"] == "0x1b7");
    CHECK(mentions(run_evcheck({name}).out, "bit 13  REMOTE_DRAM"));
}

TEST_CASE("every tool's spelling finds the event") {
    for (const char* name : {"l2_rqsts.miss", "L2_RQSTS_MISS", "l2_rqsts:miss",
                             "L2_RQSTS_MISS:PMC0", "cpu/l2_rqsts.miss/"}) {
        CHECK(config_of(name, "BDX") == "0x3f24");
    }
    for (const char* name : {"L2_RQSTS:MISS:c=1:u", "l2_rqsts.miss/cmask=1/", "L2_RQSTS.MISS:c1",
                             "L2_RQSTS_MISS:PMC0:THRESHOLD=0x1"}) {
        CHECK(config_of(name, "BDX") == "0x1003f24");
    }
    CHECK(config_of("cycles", "BDX") == "0x3c");
    CHECK(config_of("cycles", "zen4") == "0x76");
    CHECK(config_of("CAS_COUNT_RD", "BDX") == "0x304");
    CHECK(config_of("bdx_unc_imc3::UNC_M_CAS_COUNT:RD", "BDX") == "0x304");
    CHECK(config_of("OCR.DEMAND_DATA_RD.LOCAL_DRAM", "SPR") == "0x12a");
    // Here E is the umask for exclusive lines, not the edge modifier.
    CHECK(config_of("L2_LINES_IN:E", "BDX") == "0x4f1");
}

TEST_CASE("events come on standard input") {
    CHECK(matches_of({"encode", "--cpu", "BDX"},
                     {.input = "L2_RQSTS:MISS\r\n\n# note\ncycles,instructions\n"})
              .size() == 3);
}

TEST_CASE("sources that disagree are shown side by side") {
    const TempDir folder;
    const std::string table = folder.write(
        "broadwellx_core.json",
        R"({"Events": [{"EventName": "L2_RQSTS.RFO_HIT", "EventCode": "0x24", "UMask": "0xc2"}]})");
    const ProcessResult result = run_evcheck({"l2_rqsts.rfo_hit", "--cpu", "BDX"},
                                             {.environment = {"EVCHECK_TABLES=" + table}});
    CHECK(mentions(result.out, "from intel: umask 0x42, not 0xc2"));
    CHECK(!contains(result.out, "evcheck fetch"));
    CHECK(matches_of({"l2_rqsts.rfo_hit", "--cpu", "BDX", "--tables", table, "--source", "intel"})
              .size() == 1);
}

TEST_CASE("an unknown event leads to the nearest names, or to the CPUs that have it") {
    const ProcessResult typo = run_evcheck({"L2_RQSTS:MISSS", "--cpu", "BDX"});
    CHECK(typo.status == 1);
    CHECK(mentions(typo.out, "  L2_RQSTS:MISS\n"));
    const ProcessResult elsewhere = run_evcheck({"L2_RQSTS:MISS", "--cpu", "zen4"});
    CHECK(elsewhere.status == 1);
    for (const char* part : {"0x533f24", "broadwell-ep", "0x53aa24", "westmere-ex"}) {
        CHECK(mentions(elsewhere.out, part));
    }
}

TEST_CASE("bad usage gives status 2, one message and no output") {
    using Arguments = std::vector<std::string>;
    for (const Arguments& arguments :
         std::vector<Arguments>{{"cycles", "--cpu", "pentium9"},
                                {"cycles", "--tables", "/no/such/file"},
                                {"cycles", "--cpu", "GenuineIntel-6-FE"},
                                {"cycles", "--source", "oracle"},
                                {"cycles", "--frobnicate"},
                                {"L2_RQSTS:MISS:c=999", "--cpu", "BDX"},
                                {"decode", "banana", "--cpu", "BDX"},
                                {"cycles", "--cpu", "BDX", "--libpfm-table", "BDX=nothing"}}) {
        const ProcessResult result = run_evcheck(arguments);
        CAPTURE(arguments, result.err);
        CHECK(result.status == 2);
        CHECK(result.out.empty());
        CHECK(words(result.err, "\n").size() == 1);
    }
}

TEST_CASE("output that cannot be written is an error") {
    const ProcessResult result =
        run_process({"sh", "-c", "\"$0\" cycles --cpu BDX >/dev/full", program_path()});
    CHECK(result.status == 2);
    CHECK(mentions(result.err, "No space left"));
}

TEST_CASE("decode takes raw codes, libpfm4's words and terms") {
    for (const char* code :
         {"r3f24", "0x533f24", "cpu/event=0x24,umask=0x3f/", "event=0x24,umask=0x3f"}) {
        CHECK(matches_of({"decode", code, "--cpu", "BDX"}).at(0)["name"] == "L2_RQSTS:MISS");
    }
    CHECK(matches_of({"decode", "uncore_imc_1/event=4,umask=3/", "--cpu", "BDX"}).at(0)["name"] ==
          "UNC_M_CAS_COUNT:RD");
    CHECK(matches_of({"decode", "0x5301b7", "0x2002", "--cpu", "westmere-ep"}).at(0)["name"] ==
          "OFFCORE_RESPONSE_0:DMND_RFO:REMOTE_DRAM");
}

TEST_CASE("a code without a name gets the nearest, and what differs") {
    const ProcessResult result = run_evcheck({"decode", "r1003f24", "--cpu", "BDX"});
    CHECK(result.status == 1);
    CHECK(mentions(result.out, "L2_RQSTS:MISS [libpfm] has cmask 0x0, not 0x1"));
}

TEST_CASE("list searches names and descriptions, and cpus shows the tables") {
    CHECK(mentions(run_evcheck({"list", "l2_rqsts.m", "--cpu", "BDX"}).out, "L2_RQSTS:MISS"));
    CHECK(mentions(run_evcheck({"list", "requests that miss the L2", "--cpu", "BDX"}).out,
                   "L2_RQSTS:MISS"));
    CHECK(run_evcheck({"list", "zebra", "--cpu", "BDX"}).status == 1);
    CHECK(mentions(run_evcheck({"cpus"}).out, "GenuineIntel-6-2F: libpfm wsm_dp"));
    CHECK(mentions(run_evcheck({"cpus", "--libpfm-table", "westmere-ex=nhm_ex"}).out,
                   "GenuineIntel-6-2F: libpfm nhm_ex"));
}

TEST_CASE("encode --check-events prints and exits as check_events does") {
    const std::string peer = build_path("tests/check_events");
    if (!has_program(peer)) {
        return;
    }
    // The longest encoding goes first: check_events crashes when a later one needs more words.
    const std::vector<std::string> events{"wsm_dp::OFFCORE_RESPONSE_0:ANY_REQUEST:REMOTE_DRAM",
                                          "wsm_dp::INST_RETIRED:ANY_P:u", "bdw::L2_RQSTS:MISS",
                                          "NOTHING", "cycles"};
    for (const char* variable : {"LIBPFM_FORCE_PMU=wsm_dp", "LIBPFM_ENCODE_INACTIVE=1"}) {
        for (std::size_t count = 1; count <= events.size(); ++count) {
            std::vector<std::string> theirs{peer};
            std::vector<std::string> ours{"encode", "--check-events"};
            for (std::size_t i = 0; i < count; ++i) {
                theirs.push_back(ours.emplace_back(events[i]));
            }
            const ProcessResult expected = run_process(theirs, {.environment = {variable}});
            const ProcessResult actual = run_evcheck(ours, {.environment = {variable}});
            CHECK(actual.out == expected.out.substr(expected.out.find("Requested Event")));
            CHECK(actual.status == expected.status);
        }
    }
    CHECK(matches_of({"L2_RQSTS:MISS"}, {.environment = {"LIBPFM_FORCE_PMU=wsm_dp"}})
              .at(0)["config"] == "0xaa24");
}

TEST_CASE("a newer libpfm4 shows all its PMUs, with a note") {
    const ProcessOptions newer{
        .environment = {"LD_LIBRARY_PATH=" + build_path("tests/newer_libpfm")}};
    CHECK(matches_of({"NEW_EVENT", "--cpu", "graniterapids"}, newer).at(0)["config"] == "0x71");
    CHECK(matches_of({"NEW_EVENT", "--cpu", "alderlake"}, newer).at(0)["pmu"] == "cpu_atom");
    CHECK(matches_of({"futurelake::NEW_EVENT"}, newer).at(0)["config"] == "0x73");
    const ProcessResult cpus = run_evcheck({"cpus"}, newer);
    CHECK(mentions(cpus.out, "futurelake"));
    CHECK(mentions(cpus.err, "4.99.0"));
}

TEST_CASE("every command has help with examples that fits 80 columns") {
    const std::string overview = run_evcheck({"--help"}).out;
    const std::size_t start = overview.find("Commands:\n") + 10;
    const std::string list = overview.substr(start, overview.find("\n\n", start) - start);
    for (const std::string_view line : words(list, "\n")) {
        const ProcessResult help = run_evcheck({std::string(words(line)[0]), "--help"});
        CHECK(mentions(help.out, "Examples:\n  "));
        for (const std::string_view own : words(help.out, "\n")) {
            CAPTURE(own);
            CHECK(own.size() <= 80);
        }
    }
    CHECK(mentions(run_evcheck({"--version"}).out, "libpfm4 4."));
}
