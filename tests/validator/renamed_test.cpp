// AMD's events, which each source names in its own way.
#include "eventdb/cpu_models.hpp"
#include "sample_tables.hpp"

namespace evcheck::test {
namespace {

std::vector<Sample> perf_names() {
    return {{"ls_fills.lcl_dram", {0x43, 0x08}},  {"ls_fills.rmt_dram", {0x43, 0x40}},
            {"ls_fills.rmt_cache", {0x43, 0x10}}, {"ls_fills.all", {0x43, 0xff}},
            {"ex_ret_brn_tkn", {0xc4}},           {"ex_div_busy", {0xd3}}};
}

std::vector<Sample> likwid_names(std::uint64_t remote_dram, std::uint64_t divider) {
    return {{"CACHE_FILLS.LOCAL_DRAM", {0x43, 0x08}},
            {"CACHE_FILLS.REMOTE_DRAM", {0x43, remote_dram}},
            {"CACHE_FILLS.REMOTE_CACHE", {0x43, 0x10}},
            {"CACHE_FILLS.REMOTE_ALL", {0x43, 0x50}},
            {"RETIRED_TAKEN_BRANCHES", {0xc4}},
            {"EX_DIV_BUSY_CYCLES", {divider}}};
}

} // namespace

TEST_CASE("renamed-mismatch matches entries by their words") {
    SampleTables tables;
    tables.add(Source::perf, "zen2", perf_names());
    SECTION("other names, and a sum that perf lacks, are silent") {
        tables.add(Source::likwid, "zen2", likwid_names(0x40, 0xd3));
        CHECK(tables.complaints().empty());
    }
    SECTION("a wrong umask") {
        tables.add(Source::likwid, "zen2", likwid_names(0x20, 0xd3));
        const Finding finding = tables.only("renamed-mismatch");
        CHECK(finding.events == Names{"CACHE_FILLS.REMOTE_DRAM"});
        CHECK(finding.expected == "umask 0x40");
        CHECK(finding.severity == Severity::warning);
    }
    SECTION("a wrong event code") {
        tables.add(Source::likwid, "zen2", likwid_names(0x40, 0xd7));
        CHECK(tables.only("renamed-mismatch").expected == "event 0xd3");
    }
}

TEST_CASE("renamed-mismatch spares an entry whose table has the matching event too") {
    const bool has_both = GENERATE(true, false);
    SampleTables tables;
    tables.add(Source::perf, "zen3",
               {{"cache_fills_from_memory", {0x44, 0x48}, "x"}, {"ex_ret_brn_tkn", {0xc4}}});
    std::vector<Sample> own{{"CACHE_FILLS_FROM_MEMORY_LINES", {0x43, 0x48}, "x"},
                            {"RETIRED_TAKEN_BRANCHES", {0xc4}}};
    own.push_back({"ANY_REFILLS", {has_both ? 0x44U : 0x45U, 0x48}});
    tables.add(Source::likwid, "zen3", own);
    CHECK(tables.findings("renamed-mismatch").empty() == has_both);
}

TEST_CASE("renamed-mismatch spares an entry if another already has the matching value") {
    SampleTables tables;
    tables.add(Source::perf, "zen4",
               {{"ex_no_retire.empty", {0xd6, 0x01}, "x"},
                {"ex_no_retire.other", {0xd6, 0x08}, "x"},
                {"ex_no_retire.thread_not_selected", {0xd6, 0x10}, "x"}});
    tables.add(Source::likwid, "zen4",
               {{"STALLS.LOAD_ALU_EMPTY", {0xd6, 0x01}, "y"},
                {"STALLS.LOAD_ALU_OTHER", {0xd6, 0x08}, "y"},
                {"STALLS.LOAD_ALU_THREAD_NOT_SELECTED", {0xd6, 0x10}, "y"},
                {"STALLS.LOAD_EMPTY", {0xd6, 0x51}, "y"},
                {"STALLS.LOAD_OTHER", {0xd6, 0x58}, "y"},
                {"STALLS.LOAD_THREAD_NOT_SELECTED", {0xd6, 0x60}, "y"}});
    CHECK(tables.complaints().empty());
}

TEST_CASE("renamed-mismatch holds a list against its other generations") {
    SampleTables tables;
    tables.add(Source::likwid, "zen1", likwid_names(0x40, 0xd3));
    tables.add(Source::likwid, "zen2", likwid_names(0x40, 0xd3));
    tables.add(Source::likwid, "zen3", likwid_names(0x20, 0xd3));
    const Finding finding = tables.only("renamed-mismatch");
    CHECK(describe(finding.cpus) == "zen3");
    CHECK(finding.expected == "umask 0x40");
}

} // namespace evcheck::test
