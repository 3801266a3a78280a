// Each rule that judges a table by itself: a fault, and a near miss that stays silent.
#include "sample_tables.hpp"

namespace evcheck::test {

TEST_CASE("field-order") {
    SampleTables tables;
    SECTION("against the siblings") {
        tables.add(Source::intel, "haswell",
                   {{"L1D.A", {0x51, 1}}, {"L1D.B", {0x51, 2}}, {"L1D.C", {4, 0x51}}});
        const Finding finding = tables.only("field-order");
        CHECK(finding.severity == Severity::error);
        CHECK(finding.expected == "event 0x51, umask 0x4");
    }
    SECTION("against another table") {
        tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}});
        tables.add(Source::libpfm, "haswell", {{"LSD:UOPS", {1, 0xa8}}});
        const Finding finding = tables.only("field-order");
        CHECK(finding.source == Source::libpfm);
    }
    SECTION("under a tool's own name") {
        tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}});
        tables.add(Source::xml, "haswell", {{"loop", {1, 0xa8}}});
        const Finding finding = tables.only("field-order");
        CHECK(mentions(finding.message, "LSD.UOPS"));
    }
    SECTION("a umask may equal the event code") {
        tables.add(Source::intel, "haswell",
                   {{"L2.A", {0x24, 1}}, {"L2.B", {0x24, 2}}, {"L2.C", {0x24, 0x24}}});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("field-overflow") {
    SampleTables tables;
    SECTION("shifted digits in many families are one finding") {
        tables.add(Source::intel, "haswell-ep",
                   {{"UNC_M_RD0.G1", {0xb0, 0x120}}, {"UNC_M_WR1.G2", {0xb9, 0x130}}},
                   "uncore_imc");
        const Finding finding = tables.only("field-overflow");
        CHECK(finding.severity == Severity::error);
        CHECK(finding.expected == "umask 0x12");
        CHECK(finding.events == Names{"UNC_M_RD0.G1", "UNC_M_WR1.G2"});
    }
    SECTION("reserved bits") {
        tables.add(Source::libpfm, "haswell",
                   {{"LSD:UOPS", {.event = 0xa8, .umask = 1, .unnamed_bits = 0x400000000000}}});
        const Finding finding = tables.only("field-overflow");
        CHECK(mentions(finding.message, "46"));
    }
    SECTION("a full field") {
        tables.add(Source::intel, "haswell",
                   {{"LSD.UOPS", {.event = 0xff, .umask = 0xff, .cmask = 255}}});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("fixed-placeholder") {
    SampleTables tables;
    Event& event = tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0, 3}}}).events[0];
    SECTION("on a general counter") {
        event.counters = {CounterKind::general, 0xf};
        const Finding finding = tables.only("fixed-placeholder");
        CHECK(finding.severity == Severity::error);
    }
    SECTION("on a fixed counter") {
        event.counters = {CounterKind::fixed, 0x4};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("hex-for-decimal") {
    SampleTables tables;
    SECTION("in the name") {
        tables.add(Source::intel, "haswell",
                   {{"WAIT.CYCLES_GE_16", {.event = 0x60, .umask = 1, .cmask = 0x16}}});
        const Finding finding = tables.only("hex-for-decimal");
        CHECK(finding.expected == "cmask 16");
    }
    SECTION("in a family whose cmask repeats the umask") {
        tables.add(Source::intel, "skylake",
                   {{"ACT.A", {.event = 0xa3, .umask = 4, .cmask = 4}},
                    {"ACT.B", {.event = 0xa3, .umask = 8, .cmask = 8}},
                    {"ACT.C", {.event = 0xa3, .umask = 0x14, .cmask = 0x20}}});
        const Finding finding = tables.only("hex-for-decimal");
        CHECK(finding.expected == "cmask 20");
    }
    SECTION("the right base") {
        tables.add(Source::intel, "haswell",
                   {{"WAIT.CYCLES_GE_16", {.event = 0x60, .umask = 1, .cmask = 0x10}}});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("listed-code") {
    SampleTables tables;
    Event& event = tables.add(Source::libpfm, "haswell", {{"L1D:A", {0x51, 0x11}}}).events[0];
    SECTION("a listed bit is lost") {
        event.libpfm = LibpfmEntry{0x51, 0x03};
        const Finding finding = tables.only("listed-code");
        CHECK(mentions(finding.message, "0x3"));
    }
    SECTION("a default umask adds a bit") {
        event.libpfm = LibpfmEntry{0x51, 0x01};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("kernel-alias") {
    SampleTables tables;
    SECTION("the kernel can outvote Intel") {
        tables.add(Source::intel, "haswell", {{"LONGEST_LAT_CACHE.MISS", {0x2e, 0x01}}});
        const Finding finding = tables.only("kernel-alias");
        CHECK(finding.severity == Severity::error);
        CHECK(finding.source == Source::intel);
        CHECK(finding.expected == "umask 0x41");
    }
    SECTION("a stale uncore umask") {
        tables.add(Source::likwid, "icelake-sp", {{"UNC_M_CAS_COUNT.RD", {4, 3}}}, "uncore_imc");
        const Finding finding = tables.only("kernel-alias");
        CHECK(finding.expected == "umask 0xf");
    }
    SECTION("a machine whose alias departs from the kernel's and Intel's") {
        tables.add(Source::intel, "haswell-ep", {{"UNC_M_CAS_COUNT.RD", {4, 3}}}, "uncore_imc");
        const std::vector<CpuId> cpus =
            tables.add(Source::sysfs, "haswell-ep", {{"cas_count_read", {4, 0xc}}}, "uncore_imc")
                .cpus;
        Pmu imc = builtin_pmu(cpus.front(), "uncore_imc");
        imc.aliases = {{"cas_count_read", "event=0x04,umask=0x0c"}};
        tables.database().set_machine(cpus, {imc});
        CHECK(tables.only("kernel-alias").source == Source::sysfs);
    }
    SECTION("the same umask on the model that has it") {
        tables.add(Source::likwid, "haswell-ep", {{"UNC_M_CAS_COUNT.RD", {4, 3}}}, "uncore_imc");
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("implied-modifier") {
    SampleTables tables;
    SECTION("a threshold") {
        tables.add(Source::intel, "haswell", {{"EXEC.CYCLES_GE_3", {0xb1, 1}}});
        const Finding finding = tables.only("implied-modifier");
        CHECK(finding.expected == "cmask 3");
    }
    SECTION("inv without a cmask") {
        tables.add(Source::intel, "haswell",
                   {{"EXEC.STALLS", {.event = 0xb1, .umask = 1, .invert = true}}});
        const Finding finding = tables.only("implied-modifier");
        CHECK(finding.expected == "cmask 1");
    }
    SECTION("a port") {
        tables.add(Source::intel, "icelake-sp",
                   {{"UNC_IIO_REQ.PART2", {.event = 0x83, .umask = 1, .fc_mask = 7}}},
                   "uncore_iio");
        const Finding finding = tables.only("implied-modifier");
        CHECK(finding.expected == "port mask 0x4");
    }
    SECTION("an Atom detects edges without a cmask") {
        tables.add(Source::intel, "silvermont",
                   {{"PAGE_WALKS.WALKS", {.event = 5, .umask = 3, .edge = true}}});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("extra-msr") {
    SampleTables tables;
    Event& event = tables
                       .add(Source::intel, "haswell",
                            {{"MEM.LOAD_LATENCY_GT_8", {.event = 0xcd, .umask = 1, .extra = 8}}})
                       .events[0];
    SECTION("the wrong MSR") {
        event.msr_indexes = {0x3f7};
        const Finding finding = tables.only("extra-msr");
        CHECK(finding.expected == "MSR 0x3f6");
    }
    SECTION("no MSR") {
        event.msr_indexes.clear();
        const Finding finding = tables.only("extra-msr");
        CHECK(finding.severity == Severity::error);
    }
    SECTION("a code that takes none") {
        event.encoding.umask = 4;
        const Finding finding = tables.only("extra-msr");
        CHECK(mentions(finding.message, "ignores"));
    }
    SECTION("the right MSR") {
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("stray-code") {
    SampleTables tables;
    SECTION("one of many") {
        tables.add(Source::intel, "haswell",
                   {{"L1D.A", {0x51, 1}}, {"L1D.B", {0x51, 2}}, {"L1D.C", {0x15, 4}}});
        const Finding finding = tables.only("stray-code");
        CHECK(finding.events == Names{"L1D.C"});
        CHECK(finding.expected == "event 0x51");
    }
    SECTION("an event of its own under the family's name") {
        tables.add(Source::intel, "haswell",
                   {{"L1D.A", {0x51, 1}}, {"L1D.B", {0x51, 2}}, {"L1D", {0x15, 0}}});
        CHECK(tables.complaints().empty());
    }
    SECTION("a family with two codes") {
        tables.add(Source::intel, "haswell",
                   {{"L1D.A", {0x51, 1}},
                    {"L1D.B", {0x51, 2}},
                    {"L1D.C", {0x51, 4}},
                    {"L1D.D", {0x52, 1}},
                    {"L1D.E", {0x52, 2}}});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("series-break") {
    SampleTables tables;
    Table& table = tables.add(Source::intel, "haswell",
                              {{"TAD.R0", {0x1b, 0x10}},
                               {"TAD.R1", {0x1b, 0x20}},
                               {"TAD.R2", {0x1b, 0x40}},
                               {"TAD.R3", {0x1b, 0x80}}});
    SECTION("a misfit") {
        table.events[3].encoding.umask = 0x60;
        const Finding finding = tables.only("series-break");
        CHECK(finding.expected == "umask 0x80");
    }
    SECTION("a whole series") {
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("parallel-family") {
    SampleTables tables;
    Table& table = tables.add(Source::intel, "haswell",
                              {{"LOAD.A", {8, 1}},
                               {"LOAD.B", {8, 2}},
                               {"LOAD.C", {8, 4}},
                               {"LOAD.D", {8, 0x20}},
                               {"STORE.A", {0x49, 1}},
                               {"STORE.B", {0x49, 2}},
                               {"STORE.C", {0x49, 4}},
                               {"STORE.D", {0x49, 0x10}}});
    SECTION("one member differs") {
        CHECK(tables.findings("parallel-family").at(0).evidence.size() == 2);
        CHECK(mentions(tables.complaints(), "LOAD.D has umask 0x20, but STORE.D has umask 0x10"));
    }
    SECTION("families that only share names") {
        table.events[4].encoding.umask = 0x40;
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("alias-mismatch") {
    SampleTables tables;
    Table& table = tables.add(Source::intel, "haswell",
                              {{"RS.EMPTY", {0x5e, 1}},
                               {"RS_OLD.EMPTY", {0x5e, 1}, "[This event is alias to RS.EMPTY]"}});
    SECTION("the alias differs") {
        table.events[1].encoding.umask = 2;
        const Finding finding = tables.only("alias-mismatch");
        CHECK(finding.events == Names{"RS_OLD.EMPTY", "RS.EMPTY"});
    }
    SECTION("the alias agrees") {
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("duplicate-encoding") {
    SampleTables tables;
    Table& table =
        tables.add(Source::libpfm, "haswell", {{"L1D:HIT", {0x51, 1}}, {"L1D:MISS", {0x51, 1}}});
    SECTION("two meanings") {
        const Finding finding = tables.only("duplicate-encoding");
        CHECK(finding.events == Names{"L1D:HIT", "L1D:MISS"});
    }
    SECTION("a declared alias") {
        table.events[1].alias_of = "L1D:HIT";
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("incomplete-union") {
    SampleTables tables;
    Table& table = tables.add(
        Source::intel, "haswell",
        {{"BLOCKS.A", {3, 1}}, {"BLOCKS.B", {3, 2}}, {"BLOCKS.C", {3, 4}}, {"BLOCKS.ALL", {3, 3}}});
    SECTION("a part is left out") {
        const Finding finding = tables.only("incomplete-union");
        CHECK(finding.expected == "umask 0x7");
    }
    SECTION("a signal of its own") {
        table.events[3].encoding.umask = 0x10;
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("impossible-counter") {
    SampleTables tables;
    Event& event =
        tables.add(Source::intel, "haswell", {{"L1D_PEND_MISS.PENDING", {0x48, 1}}}).events[0];
    SECTION("a counter that the core lacks") {
        event.counters = {CounterKind::general, 0x400};
        const Finding finding = tables.only("impossible-counter");
        CHECK(finding.severity == Severity::error);
    }
    SECTION("one that the kernel rules out") {
        event.counters = {CounterKind::general, 0x2};
        const Finding finding = tables.only("impossible-counter");
        CHECK(finding.expected == "counter 2");
    }
    SECTION("the right one") {
        event.counters = {CounterKind::general, 0x4};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("metric-event") {
    SampleTables tables;
    Table& table = tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}});
    SECTION("a missing event") {
        table.metric_references = {{"loops", "LSD.OPS:c1", 7}};
        const Finding finding = tables.only("metric-event");
        CHECK(finding.events == Names{"LSD.OPS"});
        CHECK(finding.location->line == 7);
    }
    SECTION("modifiers, kernel events and an uncore that is not loaded") {
        table.metric_references = {
            {"loops", "lsd.uops:c1"}, {"loops", "duration_time"}, {"loops", "UNC_M_CAS_COUNT.RD"}};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("malformed-entry") {
    SampleTables tables;
    Table& table = tables.add(Source::likwid, "haswell", {});
    SECTION("a bad line") {
        table.problems = {{ProblemKind::malformed, 9, "LSD_UOPS", "0xZZ is no number"}};
        const Finding finding = tables.only("malformed-entry");
        CHECK(finding.severity == Severity::error);
        CHECK(mentions(finding.message, "0xZZ"));
    }
    SECTION("what evcheck cannot place") {
        table.problems = {{ProblemKind::unsupported, 9, "LSD_UOPS", "unknown option"}};
        CHECK(tables.complaints().empty());
    }
}

} // namespace evcheck::test
