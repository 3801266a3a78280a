// Each rule on offcore values: a fault, and a near miss that stays silent.
#include "sample_tables.hpp"

namespace evcheck::test {

namespace {

Sample offcore(const std::string& name, std::uint64_t value) {
    return {"OFFCORE_RESPONSE." + name, {.event = 0xb7, .umask = 1, .extra = value}};
}

} // namespace

TEST_CASE("offcore-bit-meaning") {
    SampleTables tables;
    SECTION("local DRAM on bit 12 is right for Westmere-EP and wrong for Westmere-EX") {
        tables.add(Source::libpfm, "wsm_dp", {}).offcore_terms = {
            {"LOCAL_DRAM_AND_REMOTE_CACHE_HIT", OffcorePart::response, 0x1000}};
        const Finding finding = tables.only("offcore-bit-meaning");
        CHECK(finding.severity == Severity::error);
        CHECK(to_strings(finding.cpus) == Names{"GenuineIntel-6-2F"});
        CHECK(finding.picture->disputed == std::vector<unsigned>{12, 14});
    }
    SECTION("the bit of the generation before") {
        tables.add(Source::libpfm, "broadwell-ep", {}).offcore_terms = {
            {"L3_MISS_LOCAL", OffcorePart::response, 1U << 22U}};
        const Finding finding = tables.only("offcore-bit-meaning");
        CHECK(finding.expected == "bit 26");
    }
    SECTION("a request under another dialect's name") {
        tables.add(Source::intel, "haswell", {offcore("ALL_RFO.ANY_RESPONSE", 0x10122)});
        tables.add(Source::libpfm, "haswell", {}).offcore_terms = {
            {"ANY_RFO", OffcorePart::request, 0x103}};
        const Finding finding = tables.only("offcore-bit-meaning");
        CHECK(finding.expected == "bits 1,5,8");
    }
    SECTION("the same bit where it is right") {
        tables.add(Source::libpfm, "haswell-ep", {}).offcore_terms = {
            {"L3_MISS_LOCAL", OffcorePart::response, 1U << 22U}};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("offcore-name") {
    SampleTables tables;
    Table& table = tables.add(Source::intel, "haswell",
                              {offcore("ALL_RFO.ANY_RESPONSE", 0x10122),
                               offcore("ALL_RFO.L3_HIT.ANY", 0x3f803c0122),
                               offcore("ALL_RFO.L3_HIT.HITM", 0x10003c0122)});
    SECTION("against its siblings") {
        table.events[2].encoding.extra = 0x10003c0120;
        const Finding finding = tables.only("offcore-name");
        CHECK(finding.expected == "config1 0x10003c0122");
    }
    SECTION("against the matrix") {
        table.offcore_terms = {{"ALL_RFO", OffcorePart::request, 0x22}};
        const Finding finding = tables.only("offcore-name");
        CHECK(finding.events == Names{"ALL_RFO"});
    }
    SECTION("all agree") {
        table.offcore_terms = {{"ALL_RFO", OffcorePart::request, 0x122}};
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("offcore-mask") {
    SampleTables tables;
    SECTION("a remote bit on a client") {
        tables.add(Source::intel, "sandybridge", {offcore("OTHER.FAR", 0x200808000)});
        const Finding finding = tables.only("offcore-mask");
        CHECK(mentions(finding.message, "23"));
    }
    SECTION("the same on a server") {
        tables.add(Source::intel, "sandybridge-ep", {offcore("OTHER.FAR", 0x200808000)});
        CHECK(tables.complaints().empty());
    }
}

TEST_CASE("offcore-zero") {
    SampleTables tables;
    SECTION("no request") {
        tables.add(Source::intel, "haswell", {offcore("SOME.ANY_RESPONSE", 0x10000)});
        const Finding finding = tables.only("offcore-zero");
        CHECK(finding.severity == Severity::error);
    }
    SECTION("a supplier without a snoop result") {
        tables.add(Source::intel, "haswell", {offcore("SOME.L3_HIT", 0x3c0001)});
        const Finding finding = tables.only("offcore-zero");
        CHECK(mentions(finding.message, "no snoop"));
    }
    SECTION("Westmere has no snoop field") {
        tables.add(Source::intel, "westmere-ex", {offcore("SOME.L3_HIT", 0x0101)});
        CHECK(tables.complaints().empty());
    }
}

} // namespace evcheck::test
