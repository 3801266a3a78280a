// The rules about groups, presets and metrics: each fault beside a near miss that must pass.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/lint.hpp"

#include <algorithm>

namespace evcheck::test {
namespace {

constexpr std::string_view small_event_list = R"(
EVENT_INSTR_RETIRED 0x00 FIXC0
UMASK_INSTR_RETIRED_ANY 0x00
EVENT_CPU_CLK_UNHALTED 0x00 FIXC1
UMASK_CPU_CLK_UNHALTED_CORE 0x00
EVENT_FP_ARITH_INST_RETIRED 0xC7 PMC
UMASK_FP_ARITH_INST_RETIRED_SCALAR_DOUBLE 0x01
UMASK_FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE 0x10
EVENT_L1D_PEND_MISS 0x48 PMC2
UMASK_L1D_PEND_MISS_PENDING 0x01
EVENT_CAS_COUNT 0x04 MBOX
UMASK_CAS_COUNT_RD 0x03
UMASK_CAS_COUNT_WR 0x0C
)";

constexpr std::string_view usual_events = R"(FIXC0 INSTR_RETIRED_ANY
FIXC1 CPU_CLK_UNHALTED_CORE
PMC0 FP_ARITH_INST_RETIRED_SCALAR_DOUBLE
PMC1 FP_ARITH_INST_RETIRED_256B_PACKED_DOUBLE
MBOX0C0 CAS_COUNT_RD
MBOX1C0 CAS_COUNT_RD
MBOX2C0 CAS_COUNT_RD
MBOX0C1 CAS_COUNT_WR
MBOX1C1 CAS_COUNT_WR
MBOX2C1 CAS_COUNT_WR
)";

std::vector<Finding> formula_findings(const std::vector<std::string>& paths,
                                      std::string_view cpu = "SKX") {
    const LoadRequest request{.paths = paths,
                              .cpus = select_cpus(cpu),
                              .cpus_were_given = true,
                              .metrics = true,
                              .derived = true};
    std::vector<Finding> findings = lint(load_database(request), request.cpus).findings;
    std::erase_if(findings, [](const Finding& finding) {
        return finding.aspect != Aspect::metric || finding.severity == Severity::note;
    });
    return findings;
}

std::vector<Finding> in_group(std::string_view metrics, std::string_view more_events = "") {
    const TempDir folder;
    folder.write("perfmon_skylakeX_events.txt", small_event_list);
    folder.write("groups/skylakeX/G.txt", std::string("SHORT a test\n\nEVENTSET\n")
                                              .append(usual_events)
                                              .append(more_events)
                                              .append("\nMETRICS\n")
                                              .append(metrics));
    return formula_findings({folder.path()});
}

std::vector<Finding> in_presets(const std::string& lines) {
    const TempDir folder;
    return formula_findings({folder.write("presets.csv", "CPU,skx\n" + lines)});
}

/// Each metric is "NAME=FORMULA".
std::vector<Finding> in_perf(const std::vector<std::string>& metrics) {
    const TempDir folder;
    std::string entries;
    for (const std::string& metric : metrics) {
        entries +=
            replace_all(R"({"MetricName": ")" + metric, "=", R"(", "MetricExpr": ")") + "\"},\n";
    }
    folder.write("skylakex/pipeline.json",
                 "[\n" + entries +
                     R"({"EventName": "UOPS_ISSUED.ANY", "EventCode": "0x0e", "UMask": "0x1"}])");
    folder.write(
        "mapfile.csv",
        "Family-model,Version,Filename,EventType\nGenuineIntel-6-55-[01234],v1,skylakex,core\n");
    return formula_findings({folder.path()});
}

/// "rule", or "rule: new text", for each finding.
std::string verdict(const std::vector<Finding>& findings) {
    std::vector<std::string> parts;
    parts.reserve(findings.size());
    for (const Finding& finding : findings) {
        parts.push_back(finding.rule +
                        (finding.edits.empty() ? "" : ": " + finding.edits[0].new_text));
    }
    return join(parts, "; ");
}

TEST_CASE("a sound group draws nothing") {
    CHECK(verdict(in_group(R"(CPI FIXC1/FIXC0
DP [MFLOP/s] 1.0E-06*(PMC0+PMC1*4.0)/time
Packed [MUOPS/s] 1.0E-06*PMC1/time
Vectorization ratio [%] 100*PMC1/(PMC0+PMC1)
Channel 1 read volume [GBytes] 1.0E-09*MBOX1C0*64.0
Read bandwidth [MBytes/s] 1.0E-06*(MBOX0C0+MBOX1C0+MBOX2C0)*64.0/time
Write bandwidth [MBytes/s] 64*MBOX0C1/1E6/time+64*(MBOX1C1+MBOX2C1)/time/1E6
L1 - L2 distance 2*num_sockets)"))
              .empty());
}

TEST_CASE("a broken line of a group is a finding, and the rest is still checked") {
    const std::vector<Finding> findings = in_group("A (PMC0+PMC1\nCPI FIXC0/FIXC1\n");
    CHECK(verdict(findings) == "broken-formula; name-contradiction");
    CHECK(findings.at(0).location->line == 16);
    CHECK(verdict(in_group("Sum PMC0 + PMC1\n")) == "broken-formula: PMC0+PMC1");
    CHECK(verdict(in_group("CPI\tFIXC1/FIXC0\n")) == "broken-formula: CPI FIXC1/FIXC0");
    CHECK(verdict(in_group("A PMC0\n\nB PMC1\n")) == "broken-formula");
}

TEST_CASE("a group's counters and events must exist") {
    CHECK(verdict(in_group("A PMC3/PMC0\n")) == "undefined-variable");
    CHECK(verdict(in_group("A PMC2/PMC0\n", "PMC2:EDGEDETECT L1D_PEND_MISS_PENDING\n")) ==
          "undefined-variable: PMC2:EDGEDETECT/PMC0");
    CHECK(verdict(in_group("A PMC2\n", "PMC2 L1D_PEND_MISS_PENDINGS\n")) == "formula-event");
    CHECK(verdict(in_group("A PMC2\n", "PMC2 L1D_PEND_MISS_PENDING\n")).empty());
    CHECK(verdict(in_group("A PMC3\n", "PMC3 L1D_PEND_MISS_PENDING\n")) == "refused-counter");
    CHECK(verdict(in_group("A PMC0\n", "PMC0 FP_ARITH_INST_RETIRED_SCALAR_DOUBLE\n")) ==
          "refused-counter");
    CHECK(verdict(in_group("A PMC8\n", "PMC8 FP_ARITH_INST_RETIRED_SCALAR_DOUBLE\n")) ==
          "refused-counter");
}

TEST_CASE("a counter must exist, but a whole box may be absent") {
    CHECK(verdict(in_group("A MBOX0C4\n", "MBOX0C4 CAS_COUNT_RD\n")) == "refused-counter");
    CHECK(verdict(in_group("A MBOX0C3\n", "MBOX0C3 CAS_COUNT_RD\n")).empty());
    CHECK(verdict(in_group("A MBOX9C0\n", "MBOX9C0 CAS_COUNT_RD\n")).empty());
    CHECK(verdict(in_group("A PMCX\n", "PMCX FP_ARITH_INST_RETIRED_SCALAR_DOUBLE\n")) ==
          "refused-counter");
}

TEST_CASE("a second definition of a name spoils no group that uses the first") {
    const TempDir folder;
    folder.write("perfmon_skylakeX_events.txt",
                 std::string(small_event_list) +
                     "EVENT_INSTR_RETIRED 0xC0 PMC\nUMASK_INSTR_RETIRED_ANY 0x00\n");
    folder.write("groups/skylakeX/G.txt",
                 "SHORT a test\n\nEVENTSET\nFIXC0 INSTR_RETIRED_ANY\n\nMETRICS\nN FIXC0\n");
    const LoadRequest request{
        .paths = {folder.path()}, .cpus = select_cpus("SKX"), .derived = true};
    const std::vector<Finding> findings = lint(load_database(request), request.cpus).findings;
    const auto lost = std::ranges::find(findings, "lost-entry", &Finding::rule);
    REQUIRE(lost != findings.end());
    CHECK(mentions(lost->message, "cannot be measured on PMC"));
    CHECK(lost->reaches.empty());
}

TEST_CASE("a sum has each box once") {
    CHECK(verdict(in_group("All MBOX0C0+MBOX1C0+MBOX2C0\nSome (MBOX0C1+MBOX1C1)\n")) ==
          "incomplete-sum: (MBOX0C1+MBOX1C1+MBOX2C1)");
    CHECK(verdict(in_group("All MBOX0C0+MBOX1C0+MBOX1C0\n")) == "counted-twice");
    // Nothing shows that the third box exists.
    CHECK(verdict(in_group("Some MBOX0C0+MBOX1C0\n")).empty());
}

TEST_CASE("factors must fit units and instructions") {
    CHECK(verdict(in_group("V [GBytes] 1.0E-06*MBOX0C0*64.0\n")) ==
          "wrong-scale: 1.0E-09*MBOX0C0*64.0");
    CHECK(verdict(in_group("V [GBytes] 1.0E-09*MBOX0C0*32.0\n")) ==
          "wrong-scale: 1.0E-09*MBOX0C0*64.0");
    CHECK(verdict(in_group("B [MBytes/s] 1.0E-06*MBOX0C0*64.0\n")) == "wrong-scale");
    CHECK(verdict(in_group("Bandwidth [MBytes/s] 1.0E-06*MBOX0C0*64.0\n")) ==
          "wrong-scale: 1.0E-06*MBOX0C0*64.0/time");
    CHECK(verdict(in_group("Share [%] PMC0/(PMC0+PMC1)\n")) == "wrong-scale");
    CHECK(verdict(in_group("DP [MFLOP/s] 1.0E-06*(PMC0+PMC1*8.0)/time\n")) ==
          "flop-weight: 1.0E-06*(PMC0+PMC1*4.0)/time");
    CHECK(verdict(in_group("DP [MFLOP/s] 1.0E-06*PMC0/time\n")) == "flop-weight");
    CHECK(verdict(in_group("AVX DP [MFLOP/s] 1.0E-06*PMC1*4.0/time\n")).empty());
    CHECK(verdict(in_group("Intensity [FLOP/Byte] (PMC0+PMC1*2.0)/(MBOX0C0*64.0)\n")) ==
          "flop-weight: (PMC0+PMC1*4.0)/(MBOX0C0*64.0)");
}

TEST_CASE("a name must not contradict its events") {
    CHECK(verdict(in_group("Memory reads MBOX0C1\n")) == "name-contradiction");
    CHECK(verdict(in_group("SP [MFLOP/s] 1.0E-06*PMC0/time\n")) == "name-contradiction");
    CHECK(verdict(in_group("Reads and writes MBOX0C0+MBOX0C1\n")).empty());
}

TEST_CASE("a preset counts the cache level and the outcome that its name gives") {
    const auto of = [](const std::string& line) {
        return verdict(in_presets("PRESET," + line + "\n"));
    };
    CHECK(of("PAPI_L2_TCM,NOT_DERIVED,L2_RQSTS:RFO_HIT") == "name-contradiction");
    CHECK(of("PAPI_L2_TCH,NOT_DERIVED,L2_RQSTS:MISS") == "name-contradiction");
    CHECK(of("PAPI_L3_TCM,NOT_DERIVED,L2_RQSTS:MISS") == "name-contradiction");
    CHECK(of("PAPI_L1_DCM,NOT_DERIVED,LONGEST_LAT_CACHE:MISS") == "name-contradiction");
    CHECK(of("PAPI_L3_TCM,NOT_DERIVED,LONGEST_LAT_CACHE:MISS").empty());
    CHECK(of("PAPI_L1_ICM,NOT_DERIVED,L1D:REPLACEMENT") == "name-contradiction");
    CHECK(of("PAPI_BR_TKN,NOT_DERIVED,BR_INST_RETIRED:NOT_TAKEN") == "name-contradiction");
    CHECK(of("PAPI_BR_NTK,NOT_DERIVED,BR_INST_RETIRED:NOT_TAKEN").empty());
    CHECK(of("PAPI_L1_ICM,DERIVED_ADD,L2_RQSTS:CODE_RD_HIT,L2_RQSTS:CODE_RD_MISS").empty());
    CHECK(of("PAPI_L2_TCH,DERIVED_SUB,L2_RQSTS:REFERENCES,L2_RQSTS:MISS").empty());
}

TEST_CASE("presets are checked with libpfm4's encodings") {
    CHECK(verdict(in_presets("PRESET,A,DERIVED_ADD,L2_RQSTS:ALL_RFO,L2_RQSTS:RFO_MISS\n")) ==
          "counted-twice");
    CHECK(verdict(in_presets("PRESET,A,DERIVED_SUB,L2_RQSTS:ALL_RFO,L2_RQSTS:RFO_MISS\n")).empty());
    CHECK(verdict(in_presets("PRESET,A,DERIVED_ADD,L2_RQSTS:RFO_HIT,L2_RQSTS:RFO_MISS\n")).empty());
    CHECK(
        verdict(in_presets("PRESET,A,DERIVED_ADD,L1D:REPLACEMENT:u,L1D:REPLACEMENT:k\n")).empty());
    CHECK(verdict(in_presets("PRESET,A,NOT_DERIVED,L2_RQSTS:NOTHING\n")) == "formula-event");
    CHECK(verdict(in_presets("PRESET,A,NOT_DERIVED,ix86arch::LLC_MISSES\nPRESET,B,NOT_DERIVED,A\n"))
              .empty());
    CHECK(verdict(in_presets("PRESET,A,DERIVED_POSTFIX,N0|N1|+|,L1D:REPLACEMENT\n")) ==
          "undefined-variable");
    CHECK(verdict(in_presets("PRESET,A,DERIVED_MUL,L1D:REPLACEMENT\n")) == "broken-formula");
    CHECK(verdict(in_presets(
              "PRESET,A,NOT_DERIVED,L1D:REPLACEMENT\nPRESET,A,NOT_DERIVED,L2_RQSTS:MISS\n")) ==
          "redefinition");
    CHECK(verdict(in_presets("PRESET,X_OPS,DERIVED_POSTFIX,N0|N1|4|*|+|,FP_ARITH:SCALAR_DOUBLE,FP_"
                             "ARITH:128B_PACKED_DOUBLE\n")) == "flop-weight: N0|N1|2|*|+|");
}

TEST_CASE("a stray line hides the CPU's later presets, but not those of a component") {
    const std::string first = "PRESET,A,NOT_DERIVED,L1D:REPLACEMENT\n";
    const std::string second = "PRESET,B,NOT_DERIVED,L2_RQSTS:MISS\n";
    const std::string component = "cuda,GH100\nPRESET,C,NOT_DERIVED,cuda:::fma\n";
    CHECK(verdict(in_presets(first + component)).empty());
    CHECK(verdict(in_presets(first + component + "CPU,skx\n" + second)) == "broken-formula");
    CHECK(verdict(in_presets(first + "PRESTE,C,NOT_DERIVED,X\n" + second)) == "broken-formula");
}

TEST_CASE("perf's metrics may use each other, and what is broken reaches its users") {
    CHECK(verdict(in_perf({"a=uops_issued.any / cycles / duration_time", "b=A * #num_cores"}))
              .empty());
    CHECK(verdict(in_perf({"a=NO.SUCH if has_event(NO.SUCH) else 0"})).empty());
    CHECK(verdict(in_perf({"a=UOPS_ISSUED.ANY", "A=2 * UOPS_ISSUED.ANY"})) == "redefinition");
    CHECK(verdict(in_perf({"a=UOPS_ISSUED.ANY", "a=UOPS_ISSUED.ANY"})).empty());
    CHECK(verdict(in_perf({"a=b + 1", "b=a"})) == "broken-formula; broken-formula");
    const std::vector<Finding> findings =
        in_perf({"a=UOPS_ISSUED.ALL", "b=a * 2", "c=b", "d=cycles"});
    REQUIRE(verdict(findings) == "formula-event");
    CHECK(findings[0].location->line == 2);
    CHECK(mentions(findings[0].message, "This spoils perf's metrics b and c."));
}

TEST_CASE("metrics that use each other too deeply are said to be unchecked") {
    std::vector<std::string> chain{"m0=cycles"};
    for (int i = 1; i <= 32; ++i) {
        chain.push_back("m" + std::to_string(i) + "=m" + std::to_string(i - 1));
    }
    CHECK(verdict(in_perf(chain)).empty());
    chain.emplace_back("top=m32");
    CHECK(mentions(in_perf(chain).at(0).message, "top was not checked in full"));
}

TEST_CASE("the id of a finding about a formula does not follow its line") {
    CHECK(in_group("A PMC3\n").at(0).id == in_group("B PMC0\nA 2*PMC3\n").at(0).id);
    CHECK(in_group("A PMC3\n").at(0).id != in_group("B PMC3\n").at(0).id);
}

TEST_CASE("every rule about formulas is in docs/derived.md") {
    const std::string page = read_file(source_path("docs/derived.md"));
    for (const derived::FormulaRule& rule : derived::formula_rules()) {
        CHECK(mentions(page, std::string("| `").append(rule.name).append("` |")));
    }
}

} // namespace
} // namespace evcheck::test
