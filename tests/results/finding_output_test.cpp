#include "results/finding_json.hpp"
#include "results/finding_text.hpp"

#include "eventdb/support/text.hpp"
#include "support/catch.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {
namespace {

Finding sample() {
    return {.id = "some-rule-0123",
            .rule = "some-rule",
            .severity = Severity::error,
            .source = Source::libpfm,
            .cpus = {*parse_cpu_id("GenuineIntel-6-2F")},
            .events = {"A:B", "A:C"},
            .message = "Local DRAM is on the wrong bit.\x1b[2J",
            .evidence = {{"libpfm",
                          "It says 12.",
                          "wsm_dp",
                          "4.13",
                          "A:B",
                          "cpu",
                          RawConfig{0x1b7, 0x10ff, 3},
                          Location{"lib.so"},
                          "wsm_dp::A:B",
                          {0x5301b7, 0x10ff}}},
            .location = Location{"a: b.json", 12},
            .found = "bit 12",
            .expected = "bit 14",
            .fix = "Move it.",
            .picture = BitPicture{"offcore",
                                  {12, 14},
                                  {12},
                                  {{"libpfm", {"LOCAL_DRAM_AND_REMOTE_CACHE_HIT", ""}},
                                   {"intel", {"REMOTE_CACHE_HIT", "LOCAL_DRAM"}},
                                   {"evcheck", {"forwarded from a remote cache", "local DRAM"}}}}};
}

} // namespace

TEST_CASE("a finding survives JSON") {
    const Json written = findings_to_json({sample()});
    CHECK(written[0]["location"] == "a: b.json:12");
    CHECK(written[0]["evidence"][0]["config1"] == "0x10ff");
    const std::vector<Finding> read = findings_from_document({{"findings", written}}, "f");
    CHECK(findings_to_json(read).dump() == written.dump());
    CHECK(read.at(0).evidence.at(0).codes == sample().evidence[0].codes);
}

TEST_CASE("corrections and the aspect survive JSON, and are worded at their entry") {
    Finding finding = sample();
    finding.aspect = Aspect::counters;
    finding.corrections = {{"A:B", Field::port_mask, 1, 0x10, "wsm_dp", "cpu", Location{"lib.so"}},
                           {"A:B", Field::counters, 0xff, 0xf, "wsm_dp", "cpu", Location{"lib.so"}},
                           {"A:C", Field::cmask, 0, 1, "wsm_dp", "cpu", Location{"a.h", 7}}};
    const Json written = findings_to_json({finding});
    CHECK(written[0]["aspect"] == "counters");
    CHECK(written[0]["corrections"][0]["field"] == "ch_mask");
    CHECK(written[0]["corrections"][2].dump() ==
          R"({"event":"A:C","field":"cmask","old":"0x0","new":"0x1","file":"a.h","line":7,)"
          R"("table":"wsm_dp","pmu":"cpu","cpus":[]})");
    const Finding read = findings_from_document({{"findings", written}}, "f").at(0);
    CHECK(read.aspect == Aspect::counters);
    CHECK(evidence_with_corrections(read).at(0).text ==
          "It says 12. Expected: port mask 0x10, counters 0-3.");
}

TEST_CASE("a finding that the first release saved gets its aspect and its faulty entries") {
    const Json document = Json::parse(R"({"findings": [{
        "id": "i", "rule": "counter-mismatch", "severity": "warning", "source": null, "message": "M.",
        "location": "a.json:3", "events": ["A", "B"], "evidence": [
            {"source": "intel", "event": "A", "table": "a.json", "config": "0x1", "config1": "0x0"},
            {"source": "intel", "event": "B", "table": "b.json", "config": "0x2", "config1": "0x0"},
            {"source": "intel", "event": "A", "table": "c.json", "config": "0x1", "config1": "0x0"},
            {"source": "likwid", "event": "B"}]}]})");
    const Finding finding = findings_from_document(document, "f").at(0);
    CHECK(finding.aspect == Aspect::counters);
    CHECK(finding.location == Location{"a.json", 3});
    CHECK(faulty_entries(finding, "intel") ==
          std::vector{&finding.evidence.at(0), &finding.evidence.at(1)});
}

TEST_CASE("a malformed finding is refused by its place") {
    Json document = {{"findings", findings_to_json({sample(), sample()})}};
    document["findings"][1]["cpus"] = 7;
    CHECK(error_of([&] { findings_from_document(document, "f.json"); }) ==
          "f.json: findings[1].cpus should be a list");
}

TEST_CASE("a finding reads like a compiler's message and fits 80 columns") {
    const std::string text = render_finding(sample());
    CHECK(text.starts_with("a: b.json:12: error: [some-rule]\n"));
    CHECK(mentions(text, "*  12 | LOCAL_DRAM_AND_"));
    CHECK_FALSE(contains(text, "\x1b"));
    for (const std::string_view line : words(text, "\n")) {
        CHECK(line.size() <= 80);
    }
}

} // namespace evcheck::test
