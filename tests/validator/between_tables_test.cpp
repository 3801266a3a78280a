// Each rule that compares tables: a fault, and a near miss that stays silent.
#include "sample_tables.hpp"

namespace evcheck::test {

TEST_CASE("encoding-mismatch") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"L2_RQSTS.RFO_HIT", {0x24, 0xc2}}});
    Table& copy = tables.add(Source::libpfm, "haswell", {{"L2_RQSTS:RFO_HIT", {0x24, 0x42}}});
    SECTION("two sources, and nothing to decide between them") {
        const Finding finding = tables.only("encoding-mismatch");
        CHECK(finding.severity == Severity::warning);
        CHECK_FALSE(finding.source);
        CHECK(finding.events == Names{"L2_RQSTS:RFO_HIT", "L2_RQSTS.RFO_HIT"});
    }
    SECTION("a third source, but the mask is only narrower") {
        tables.add(Source::likwid, "haswell", {{"L2_RQSTS_RFO_HIT", {0x24, 0xc2}}});
        const Finding finding = tables.only("encoding-mismatch");
        CHECK(finding.severity == Severity::warning);
        CHECK(finding.source == Source::libpfm);
    }
    SECTION("a third source bears the vendor out") {
        copy.events[0].encoding.umask = 0x44;
        tables.add(Source::likwid, "haswell", {{"L2_RQSTS_RFO_HIT", {0x24, 0xc2}}});
        const Finding finding = tables.only("encoding-mismatch");
        CHECK(finding.severity == Severity::error);
        CHECK(finding.source == Source::libpfm);
        CHECK(finding.expected == "umask 0xc2");
    }
    SECTION("perf is no third source") {
        tables.add(Source::perf, "haswell", {{"L2_RQSTS.RFO_HIT", {0x24, 0xc2}}});
        const Finding finding = tables.only("encoding-mismatch");
        CHECK(finding.severity == Severity::warning);
    }
    SECTION("two copies never outvote the vendor") {
        tables.add(Source::likwid, "haswell", {{"L2_RQSTS_RFO_HIT", {0x24, 0x42}}});
        REQUIRE_FALSE(tables.findings().empty());
        for (const Finding& finding : tables.findings()) {
            CHECK(finding.severity == Severity::warning);
            CHECK(finding.source != Source::intel);
        }
    }
    SECTION("they agree") {
        copy.events[0].encoding.umask = 0xc2;
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("a telltale makes a mismatch an error") {
    SampleTables tables;
    tables.add(Source::intel, "skylake", {{"SW_PREFETCH_ACCESS.T1_T2", {0x32, 4}}});
    tables.add(Source::libpfm, "skylake", {{"SW_PREFETCH:T1_T2", {0x32, 0x40}}});
    const Finding finding = tables.only("encoding-mismatch");
    CHECK(finding.severity == Severity::error);
    CHECK(mentions(finding.message, "shifted by one hex digit"));
}

TEST_CASE("a family is recognised under another name by its event code") {
    SampleTables tables;
    tables.add(Source::intel, "silvermont", {{"REHABQ.LOCK", {3, 0x10}}});
    tables.add(Source::libpfm, "silvermont",
               {{"RECYCLEQ:LOCK", {3, 0x20}}, {"OTHER:LOCK", {4, 0x20}}});
    CHECK(tables.only("encoding-mismatch").events == Names{"RECYCLEQ:LOCK", "REHABQ.LOCK"});
}

TEST_CASE("of two spellings with one key, the one that agrees is compared") {
    SampleTables tables;
    tables.add(Source::intel, "haswell",
               {{"TOR.LLC_HIT", {0x35, 1}}, {"TOR.L3_HIT", {0x35, 0x31}}});
    tables.add(Source::libpfm, "haswell", {{"TOR:L3_HIT", {0x35, 0x31}}});
    CHECK(tables.complaints().empty());
}

TEST_CASE("equivalent encodings are only notes") {
    SampleTables tables;
    tables.add(Source::intel, "sandybridge",
               {{"BR_INST_RETIRED.ALL_BRANCHES", {0xc4, 0}},
                {"UOPS.TOTAL", {.event = 0xc2, .umask = 1, .cmask = 16, .invert = true}}});
    tables.add(Source::libpfm, "sandybridge",
               {{"BR_INST_RETIRED:ALL_BRANCHES", {0xc4, 4}},
                {"UOPS:TOTAL", {.event = 0xc2, .umask = 1, .cmask = 10, .invert = true}}});
    CHECK(tables.complaints().empty());
    CHECK(lint(tables.database()).findings.size() == 2);
}

TEST_CASE("swapped-pair") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"MOVE.KEPT", {0x58, 4}}, {"MOVE.GONE", {0x58, 1}}});
    Table& copy =
        tables.add(Source::libpfm, "haswell", {{"MOVE:KEPT", {0x58, 1}}, {"MOVE:GONE", {0x58, 4}}});
    SECTION("in the copy") {
        const Finding finding = tables.only("swapped-pair");
        CHECK(finding.severity == Severity::error);
        CHECK(finding.events == Names{"MOVE:KEPT", "MOVE:GONE"});
    }
    SECTION("in the vendor's table, as its other models show") {
        tables.add(Source::intel, "haswell-ep",
                   {{"MOVE.KEPT", {0x58, 1}}, {"MOVE.GONE", {0x58, 4}}});
        const Finding finding = tables.findings("swapped-pair").at(0);
        CHECK(finding.severity == Severity::warning);
        CHECK(finding.source == Source::intel);
    }
    SECTION("two differences that are no swap") {
        copy.events[1].encoding.umask = 2;
        CHECK(tables.findings("swapped-pair").empty());
    }
}

TEST_CASE("wrong-model") {
    SampleTables tables;
    tables.add(Source::intel, "westmere-ep", {{"MEM.REMOTE", {0x0f, 0x10}}});
    tables.add(Source::intel, "westmere-ex", {{"MEM.REMOTE", {0x0f, 0x20}}});
    tables.add(Source::likwid, "westmere-ex", {{"MEM_REMOTE", {0x0f, 0x20}}});
    SECTION("one table for both") {
        tables.add(Source::libpfm, "wsm_dp", {{"MEM:REMOTE", {0x0f, 0x10}}});
        CHECK(to_strings(tables.findings("wrong-model").at(0).cpus) == Names{"GenuineIntel-6-2F"});
    }
    SECTION("a table for the one that it fits") {
        tables.add(Source::libpfm, "westmere-ep", {{"MEM:REMOTE", {0x0f, 0x10}}});
        CHECK(tables.findings("wrong-model").empty());
    }
}

TEST_CASE("lone-departure") {
    SampleTables tables;
    tables.add(Source::intel, "ivybridge", {{"LSD.UOPS", {0xa8, 1}}});
    tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}});
    tables.add(Source::intel, "broadwell", {{"LSD.UOPS", {0xa8, 2}}});
    SECTION("the newest model alone") {
        const Finding finding = tables.only("lone-departure");
        CHECK(finding.severity == Severity::warning);
        CHECK(finding.location->file == "broadwell.intel");
        CHECK(finding.expected == "umask 0x1");
    }
    SECTION("a change that the next model keeps") {
        tables.add(Source::intel, "skylake", {{"LSD.UOPS", {0xa8, 2}}});
        CHECK(tables.complaints().empty());
    }
    SECTION("a change that a second source has too") {
        tables.add(Source::libpfm, "broadwell", {{"LSD:UOPS", {0xa8, 2}}});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("a sum is suspect only if it lacks one of its parts") {
    const auto [umask, findings] = GENERATE(std::pair(0x0bU, 0U), std::pair(0x09U, 1U));
    SampleTables tables;
    for (const char* cpu : {"zen3", "zen4"}) {
        tables.add(Source::perf, cpu,
                   {{"FILLS.NEAR", {0x43, 0x03}},
                    {"FILLS.FAR", {0x43, 0x08}},
                    {"FILLS.ALL", {0x43, 0xff}}});
    }
    tables.add(Source::likwid, "zen4", {{"FILLS.ALL", {0x43, umask}}});
    CHECK(tables.findings("encoding-mismatch").size() == findings);
}

TEST_CASE("two models with one core can share a lost modifier") {
    SampleTables tables;
    tables.add(Source::intel, "ivybridge",
               {{"MISC.CLEARS", {.event = 0xd, .umask = 1, .cmask = 1, .edge = true}}});
    for (const char* cpu : {"haswell", "haswell-ep"}) {
        tables.add(Source::intel, cpu, {{"MISC.CLEARS", {0xd, 1}}});
    }
    CHECK(mentions(tables.complaints(), "MISC.CLEARS has cmask 0, edge 0 on haswell"));
}

TEST_CASE("a map file gives one core's table to another") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}})
        .cpus.push_back(*parse_cpu_id("06_4F"));
    CHECK(mentions(tables.only("wrong-model").message, "broadwell for GenuineIntel-6-4F"));
}

TEST_CASE("the vendor's own models differ on counters or precision") {
    SampleTables tables;
    Event& older = tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}}).events[0];
    older.counters = {CounterKind::general, 0x4};
    SECTION("the next design loses a constraint") {
        tables.add(Source::intel, "broadwell", {{"LSD.UOPS", {0xa8, 1}}}).events[0].counters = {
            CounterKind::general, 0xf};
        CHECK(tables.only("counter-mismatch").location->file == "broadwell.intel");
    }
    SECTION("one core is precise on one model only") {
        older.pebs = Pebs::yes;
        tables.add(Source::intel, "haswell-ep", {{"LSD.UOPS", {0xa8, 1}}}).events[0].pebs =
            Pebs::no;
        CHECK_FALSE(tables.findings("pebs-mismatch").empty());
    }
}

TEST_CASE("counter-mismatch") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}}).events[0].counters = {
        CounterKind::general, 0xf};
    Event& copy = tables.add(Source::likwid, "haswell", {{"LSD_UOPS", {0xa8, 1}}}).events[0];
    SECTION("fewer counters") {
        copy.counters = {CounterKind::general, 0x2};
        const Finding finding = lint(tables.database()).findings.at(0);
        CHECK(finding.severity == Severity::note);
        CHECK(finding.expected == "counters 0-3");
    }
    SECTION("any counter") {
        copy.counters = {CounterKind::general};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("pebs-mismatch") {
    SampleTables tables;
    Table& vendor =
        tables.add(Source::intel, "haswell", {{"MEM.HIT", {0xd1, 1}}, {"MEM.HIT_PS", {0xd1, 1}}});
    vendor.events[0].pebs = Pebs::no;
    tables.add(Source::libpfm, "haswell", {{"MEM:HIT", {0xd1, 1}}}).events[0].pebs = Pebs::yes;
    SECTION("only the copy calls it precise") {
        vendor.events.pop_back();
        const Finding finding = lint(tables.database()).findings.at(0);
        CHECK(finding.expected == "not precise");
        CHECK(finding.severity == Severity::note); // Linux samples event 0xd1 precisely
    }
    SECTION("the vendor has the precise form under another name") {
        vendor.events[1].pebs = Pebs::only;
        CHECK(tables.complaints().empty());
    }
}

} // namespace evcheck::test
