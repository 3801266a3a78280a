// Findings and fixes that a maintainer would reject, each with the kind of table that drew it.
#include "sample_tables.hpp"

namespace evcheck::test {

TEST_CASE("a table that is generated from Intel's is no second witness") {
    // libpfm4's core table is generated for Sapphire Rapids, and transcribed for Broadwell.
    const auto [cpu, severity] = GENERATE(std::pair("sapphirerapids", Severity::warning),
                                          std::pair("broadwell", Severity::error));
    SampleTables tables;
    tables.add(Source::intel, cpu, {{"SEED.ONE", {0x51, 0x04}}});
    tables.add(Source::libpfm, cpu, {{"SEED:ONE", {0x51, 0x04}}});
    tables.add(Source::likwid, cpu, {{"SEED_ONE", {0x51, 0x02}}});
    CHECK(tables.only("encoding-mismatch").severity == severity);
}

TEST_CASE("two models that only differ make one finding, which blames neither") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"SEED.ONE", {0x51, 0x04}}});
    tables.add(Source::intel, "haswell-ep", {{"SEED.ONE", {0x51, 0x02}}});
    const Finding finding = tables.only("lone-departure");
    CHECK_FALSE(finding.source);
    CHECK(finding.corrections.empty());
    CHECK(finding.cpus.size() > 1);
}

TEST_CASE("a copy is not blamed for the value that another finding proposes for the vendor") {
    SampleTables tables;
    const Encoding stalls{.event = 0xc2, .umask = 1, .cmask = 1, .invert = true};
    Encoding of_core = stalls;
    of_core.any_thread = true;
    tables.add(Source::intel, "haswell",
               {{"UOPS_RETIRED.STALL_CYCLES", stalls}, {"UOPS_RETIRED.CORE_STALL_CYCLES", stalls}});
    tables.add(Source::intel, "broadwell", {{"UOPS_RETIRED.CORE_STALL_CYCLES", stalls}});
    tables.add(Source::likwid, "haswell", {{"UOPS_RETIRED_CORE_STALL_CYCLES", of_core}});
    CHECK(tables.findings("implied-modifier").at(0).source == Source::intel);
    CHECK_FALSE(tables.findings("encoding-mismatch").at(0).source);
}

TEST_CASE("a deprecated name may follow its successor to another code") {
    const bool is_deprecated = GENERATE(true, false);
    SampleTables tables;
    tables.add(Source::intel, "ivybridge", {{"SEED.OLD", {0x51, 0x80}}});
    tables.add(Source::intel, "haswell", {{"SEED.OLD", {0x51, 0x80}}});
    tables
        .add(Source::intel, "broadwell",
             {{"SEED.OLD", {0x51, 0x50}, "Refer to SEED.NEW"}, {"SEED.NEW", {0x51, 0x50}}})
        .events.front()
        .deprecated = is_deprecated;
    CHECK(tables.findings("lone-departure").empty() == is_deprecated);
}

TEST_CASE("a union loses the bit that belongs to another, and takes in no filter") {
    SampleTables tables;
    tables.add(Source::likwid, "icelake-sp",
               {{"SEED.RD_A", {0x08, 0x01}},
                {"SEED.WR_A", {0x08, 0x02}},
                {"SEED.WR_B", {0x08, 0x08}},
                {"SEED.WR_ANY", {0x08, 0x09}},
                {"LINES.M", {0x37, 0x01}},
                {"LINES.E", {0x37, 0x02}},
                {"LINES.NID", {0x37, 0x40}},
                {"LINES.ANY", {0x37, 0x03}}},
               "uncore_imc");
    CHECK(tables.only("incomplete-union").expected == "umask 0xa");
}

TEST_CASE("perf is not asked for a value that Linux's format cannot hold") {
    SampleTables tables;
    tables.add(Source::intel, "sandybridge-ep", {{"UNC_P_SEED", {0x103}}}, "uncore_pcu");
    tables.add(Source::perf, "sandybridge-ep", {{"UNC_P_SEED", {0x03}}}, "uncore_pcu");
    const Finding finding = tables.only("encoding-mismatch");
    CHECK(finding.corrections.empty());
    CHECK(mentions(finding.fix, "8 event bits"));
}

TEST_CASE("a class mask in UMaskExt is not offered as a umask") {
    SampleTables tables;
    tables.add(Source::intel, "sapphirerapids",
               {{"UNC_IIO_SEED", {.event = 0x8f, .umask_ext = 0x70000}}}, "uncore_iio");
    tables.add(Source::perf, "sapphirerapids", {{"UNC_IIO_SEED", {0x8f}}}, "uncore_iio");
    CHECK(tables.findings("encoding-mismatch").at(0).expected == "fc mask 0x7");
}

TEST_CASE("an entry that is derived from another family's keeps that code") {
    SampleTables tables;
    tables.add(Source::perf, "cascadelakex",
               {{"RATE.READ", {0xe3, 1}},
                {"RATE.TOTAL", {0xe3, 2}},
                {"RATE.WRITE", {0xe7}, "Write rate. Derived from unc_m_writes"}},
               "uncore_imc");
    CHECK(tables.complaints().empty());
}

TEST_CASE("a placeholder code is at fault even where the vendor lacks the entry") {
    SampleTables tables;
    tables.add(Source::libpfm, "icelake-sp", {{"SLOTS:LOST", {0x00, 0x08}}});
    tables.add(Source::likwid, "icelake-sp", {{"SLOTS_LOST", {0xa4, 0x08}}});
    CHECK(tables.only("fixed-placeholder").source == Source::libpfm);
}

TEST_CASE("event code 0 is a real event on a core without fixed counters") {
    const auto [cpu, findings] =
        GENERATE(std::pair("GenuineIntel-11-1", 0U), std::pair("broadwell", 1U));
    SampleTables tables;
    tables.add(Source::likwid, cpu, {{"DATA_READ", {0x00}}}).events[0].counters = {
        CounterKind::general, 0x3};
    CHECK(tables.findings("fixed-placeholder").size() == findings);
}

TEST_CASE("a generated table is not blamed for what it has from Intel's") {
    SampleTables tables;
    tables.add(Source::libpfm, "icelake-sp",
               {{"UNC_M_SEED:OLD_NAME", {0x51, 4}}, {"UNC_M_SEED:NEW", {0x51, 4}}}, "uncore_imc");
    SECTION("alone") {
        CHECK(tables.only("duplicate-encoding").source == Source::libpfm);
    }
    SECTION("with Intel's") {
        tables.add(Source::intel, "icelake-sp",
                   {{"UNC_M_SEED.OLD_NAME", {0x51, 4}}, {"UNC_M_SEED.NEW", {0x51, 4}}},
                   "uncore_imc");
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("a list of counters that is only narrower is no warning") {
    const auto [mask, findings] = GENERATE(std::pair(0x3U, 0U), std::pair(0xfU, 1U));
    SampleTables tables;
    Table& vendor =
        tables.add(Source::intel, "broadwell", {{"SEED.ONE", {0x51, 1}}, {"FREE.ONE", {0x52, 1}}});
    vendor.events[0].counters = {CounterKind::general, 0x7};
    vendor.events[1].counters = {CounterKind::general, 0xf};
    tables.add(Source::likwid, "broadwell", {{"SEED_ONE", {0x51, 1}}}).events[0].counters = {
        CounterKind::general, mask};
    CHECK(tables.findings().size() == findings);
}

} // namespace evcheck::test
