// The rules on what is written and what is built.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"
#include "validator/lint.hpp"

using namespace evcheck;
using namespace evcheck::test;

namespace {

/// For a Skylake-SP list, beside these entries of Intel's.
std::vector<Finding> findings_on_list(const std::string& list,
                                      const std::string& intel_entries = "") {
    const TempDir folder;
    folder.write("perfmon_skylakeX_events.txt", list);
    if (!intel_entries.empty()) {
        folder.write("skylakex_uncore.json", R"({"Events": [)" + intel_entries + "]}");
    }
    return lint(load_database({.paths = {folder.path()},
                               .sources = {Source::likwid, Source::intel},
                               .all_cpus = true}))
        .findings;
}

} // namespace

TEST_CASE("misbuilt-entry") {
    const std::string columns = "EVENT_DATA_REQ 0x83 IBOX\nUMASK_DATA_REQ_PART1 0x01 0x07 0x02\n";
    const std::string intels =
        R"({"Unit": "IIO", "EventName": "UNC_IIO_DATA_REQ.PART1", "EventCode": "0x83", "UMask": "0x01")";
    const auto only = [](const std::vector<Finding>& findings) {
        REQUIRE(findings.size() == 1);
        CHECK(findings[0].rule == "misbuilt-entry");
        return findings[0];
    };
    SECTION("a skipped EVENT_ line is one error for all its umasks") {
        const Finding finding =
            only(findings_on_list("EVENT_A 0x54 PMC\nUMASK_A_X 0x01\nEVENT_B 0x5b PMC\nUMASK_B_Y "
                                  "0x02\nUMASK_B_Z 0x04\n"));
        CHECK(finding.severity == Severity::error);
        CHECK(finding.events == std::vector<std::string>{"B_Y", "B_Z"});
        CHECK(finding.corrections.at(0).old_value == 0x54);
        CHECK(finding.corrections.at(0).new_value == 0x5b);
        CHECK(finding.fix ==
              "Write the hex digits in upper case. Line 3 then reads 'EVENT_B 0x5B PMC'.");
    }
    SECTION("columns that are never programmed are judged by Intel's table") {
        CHECK(only(findings_on_list(columns)).severity == Severity::warning);
        CHECK(only(findings_on_list(columns, intels + R"(, "FCMask": "0x07", "PortMask": "0x02"})"))
                  .severity == Severity::error);
        CHECK(only(findings_on_list(columns, intels + "}")).severity == Severity::note);
    }
    SECTION("a skipped line that changes nothing") {
        CHECK(findings_on_list(
                  "EVENT_A 0x54 PMC\nUMASK_A_X 0x01\nEVENT_Ax 0x54 PMC\nUMASK_A_Y 0x02 0x00\n")
                  .empty());
    }
}

TEST_CASE("UBOX0 is one counter, and CBOX0 any counter of one box") {
    const auto findings_on = [](const std::string& counters, const std::string& intels) {
        return findings_on_list("EVENT_SEED 0x44 " + counters + "\nUMASK_SEED_ONE 0x01\n",
                                "{" + intels +
                                    R"(, "EventCode": "0x44", "UMask": "0x01", "Counter": "0"},
            {)" + replace_all(intels, "ONE", "TWO") +
                                    R"(, "EventCode": "0x45", "Counter": "0,1"})")
            .size();
    };
    CHECK(findings_on("UBOX0", R"("Unit": "UBOX", "EventName": "UNC_U_SEED.ONE")") == 0);
    CHECK(findings_on("CBOX0", R"("Unit": "CHA", "EventName": "UNC_CHA_SEED.ONE")") == 1);
}

TEST_CASE("lost-entry") {
    const std::vector<Finding> findings =
        findings_on_list("EVENT_TXR 0x54 PMC\nUMASK_TXR_A 0x01\nUMASK_TxR_B 0x02\n");
    REQUIRE(findings.size() == 1);
    CHECK(findings[0].rule == "lost-entry");
    CHECK(findings[0].location->line == 3);
    CHECK(mentions(findings[0].message, "TxR_B does not exist in LIKWID"));
    CHECK(findings_on_list(
              "EVENT_TXR 0x54 PMC\nUMASK_TXR_A 0x01 # UMASK_ is fine here\n#UMASK_TXR_B 0x02\n")
              .empty());
}
