#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "report_inputs.hpp"
#include "results/report/formats.hpp"
#include "results/report/markup.hpp"
#include "results/result_json.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace evcheck::test {
namespace {

using enum Verdict;

class Fleet {
public:
    void add(const MadeUpRun& run) {
        folder.write(fmt::format("in/{}.json", ++files_), run_document(run));
    }

    std::string summary() const {
        CHECK(report_on(folder, "markdown").status == 0);
        return read_file(folder.path("out/report.md"));
    }

    TempDir folder;

private:
    int files_ = 0;
};

/// Python's XML parser is the judge of what the file says.
std::string in_junit(const TempDir& folder, const std::string& expression) {
    const ProcessResult result = run_process(
        {"python3", "-c",
         "import sys, xml.etree.ElementTree as x; r = x.parse(sys.argv[1]).getroot(); print(" +
             expression + ")",
         folder.path("out/junit.xml")});
    return std::string(trim(result.out + result.err));
}

TEST_CASE("the summary leads with the matrix, where only passing everything is a pass") {
    Fleet fleet;
    fleet.add({"a", {made_up_check(pass)}});
    fleet.add({"b", {made_up_check(pass), made_up_check(skipped)}});
    fleet.add({"c", {made_up_check(pass), made_up_check(inconclusive)}});
    fleet.add({"d", {made_up_check(skipped)}, ice_lake});
    fleet.folder.write("in/lint.json", lint_document({made_up_finding(Source::intel)}));
    const std::string text = fleet.summary();
    CHECK(text.find("## Conformance matrix") < text.find("## Findings"));
    CHECK(
        mentions(text, "(GenuineIntel-6-4F) | 3 | 1 *inconclusive*, 1 *partly skipped*, 1 pass |"));
    CHECK(mentions(text, "(GenuineIntel-6-6A) | 1 | *skipped* |"));
    CHECK(mentions(text, "| skipped | no PMU here |"));
}

TEST_CASE("hosts of one model that disagree are named, with what sets them apart") {
    Fleet fleet;
    fleet.add({"a", {made_up_check(pass)}});
    fleet.add({.host = "b", .checks = {made_up_check(pass)}, .kernel = "6.2.0"});
    fleet.add({"other-model", {made_up_check(fail)}, ice_lake});
    CHECK_FALSE(mentions(fleet.summary(), "disagree"));
    fleet.add({.host = "c", .checks = {made_up_check(fail)}, .microcode = "0x11"});
    CHECK(mentions(fleet.summary(),
                   "| **FAIL**: c; pass: a, b | microcode 0x11 (FAIL) against 0x10 (pass) |"));
}

TEST_CASE("a changed verdict is shown with what changed, and the newest result counts") {
    MadeUpRun later{.host = "a", .checks = {made_up_check(fail)}, .time = "2026-02-01T00:00:00Z"};
    std::string cause = "nothing recorded";
    SECTION("kernel") {
        later.kernel = "6.8.0";
        cause = "kernel 6.1.0 to 6.8.0";
    }
    SECTION("microcode") {
        later.microcode = "0x20";
        cause = "microcode 0x10 to 0x20";
    }
    SECTION("table") {
        later.table_version = "2";
        cause = "tables likwid 1 to likwid 2";
    }
    SECTION("nothing") {}
    Fleet fleet;
    fleet.add(later);
    fleet.add({"a", {made_up_check(pass)}});
    const std::string text = fleet.summary();
    CHECK(mentions(text, "| 1 | **FAIL** |"));
    CHECK(mentions(text, fmt::format("| pass to **FAIL** | {} | a |", cause)));
}

TEST_CASE("a rerun of one experiment replaces the verdicts of that experiment alone") {
    Check other = made_up_check(pass);
    other.experiment = Experiment::core_events;
    Fleet fleet;
    fleet.add({"a", {made_up_check(fail)}});
    fleet.add({.host = "a", .checks = {other}, .time = "2026-02-01T00:00:00Z"});
    CHECK(mentions(fleet.summary(), "| 1 | **FAIL** | pass |"));
    CHECK(run_evcheck({"report", fleet.folder.path("in"), "--strict"}).status == 1);

    fleet.add(
        {.host = "a", .checks = {made_up_check(fail), other}, .time = "2026-03-01T00:00:00Z"});
    fleet.add({.host = "a", .checks = {made_up_check(pass)}, .time = "2026-04-01T00:00:00Z"});
    CHECK_FALSE(mentions(fleet.summary(), "Failed checks"));
    CHECK(run_evcheck({"report", fleet.folder.path("in"), "--strict"}).status == 0);
}

TEST_CASE("only a verdict on the same check replaces a failure") {
    Check elsewhere = made_up_check(pass);
    elsewhere.socket = 1;
    Check of_another_table = made_up_check(pass);
    of_another_table.event = "r01d3";
    of_another_table.claims.front().source = "intel";
    const auto later =
        GENERATE_COPY(values<std::vector<Check>>({{made_up_check(skipped)},
                                                  {made_up_check(inconclusive)},
                                                  {Check{.reason = "no PMU"}},
                                                  {elsewhere, made_up_check(skipped)},
                                                  {elsewhere},
                                                  {of_another_table}}));
    Fleet fleet;
    fleet.add({"a", {made_up_check(fail)}});
    fleet.add({.host = "a", .checks = later, .time = "2026-02-01T00:00:00Z"});
    CHECK(mentions(fleet.summary(), "| 1 | **FAIL** |"));
    CHECK(run_evcheck({"report", fleet.folder.path("in"), "--strict"}).status == 1);
    report_on(fleet.folder, "junit");
    CHECK(mentions(read_file(fleet.folder.path("out/junit.xml")), "<failure"));

    Check corrected = made_up_check(pass);
    corrected.event = "cpu/event=0xb7,umask=0x1,offcore_rsp=0x4000/";
    fleet.add({.host = "a", .checks = {corrected}, .time = "2026-03-01T00:00:00Z"});
    CHECK(run_evcheck({"report", fleet.folder.path("in"), "--strict"}).status == 0);
}

TEST_CASE("a pass of the same second does not replace a failure") {
    Fleet fleet;
    fleet.add({"a", {made_up_check(fail)}});
    fleet.add({"a", {made_up_check(pass)}});
    CHECK(mentions(fleet.summary(), "| 1 | **FAIL** |"));
}

TEST_CASE("a damaged file is named and the rest are still read") {
    const TempDir folder;
    const std::string good = run_document({"a", {made_up_check(pass)}});
    for (int i = 0; i < 100; ++i) {
        folder.write(fmt::format("in/rack {}/{}.json", i % 3, i),
                     replace_all(good, "\"a\"", fmt::format("\"host{}\"", i)));
    }
    folder.write("in/saved as.TXT", "\xef\xbb\xbf" + replace_all(good, "\n", "\r\n"));
    folder.write("in/job.log", "some words\n");
    folder.write("in/cut.json", good.substr(0, good.size() / 2));
    folder.write("in/empty.json", "");
    folder.write("in/newer.json", replace_all(good, "\"format\": 1", "\"format\": 2"));
    folder.write("in/verdict.json", replace_all(good, "\"pass\"", "\"fine\""));
    const ProcessResult result = report_on(folder, "markdown");
    const std::string text = read_file(folder.path("out/report.md"));
    CHECK(result.status == 2);
    CHECK(mentions(text, "| 101 | pass |"));
    for (const char* name : {"cut.json", "empty.json", "newer.json", "verdict.json"}) {
        CHECK(mentions(result.err, name));
        CHECK(mentions(text, name));
    }
    CHECK_FALSE(mentions(result.err, "job.log"));
}

TEST_CASE("earlier reports among the inputs are passed over, and each finding counts once") {
    const TempDir folder;
    folder.write("one.json", lint_document({made_up_finding(Source::intel)}));
    folder.write("two.json", lint_document({made_up_finding(Source::intel)}));
    for (int round = 0; round < 2; ++round) {
        CHECK(run_evcheck({"report", folder.path(), "--format", "bugs,html,markdown,junit,sarif",
                           "--out", folder.path()})
                  .status == 0);
    }
    CHECK(mentions(read_file(folder.path("report.md")), "1 error, 0 warnings"));
}

TEST_CASE("report says what is wrong with its arguments") {
    const TempDir folder;
    const std::string lint = folder.write("lint.json", lint_document({}));
    const auto refusal = [](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), "report");
        const ProcessResult result = run_evcheck(arguments);
        CHECK(result.status == 2);
        CHECK(result.out.empty());
        return result.err;
    };
    CHECK(mentions(refusal({}), "name the saved JSON"));
    CHECK(mentions(refusal({lint, "--format", "pdf"}), "not 'pdf'"));
    CHECK(mentions(refusal({lint, "--format", "bugs"}), "--out DIR"));
    CHECK(mentions(refusal({lint, "--out", lint}), "cannot write"));
    CHECK(mentions(refusal({folder.path("absent.json")}), "absent.json: cannot open"));
    CHECK(mentions(refusal({folder.write("other.json", R"({"format": 1})")}),
                   "holds nothing to report"));
}

TEST_CASE("in JUnit only a pass passes") {
    if (!has_program("python3")) {
        return;
    }
    const TempDir folder;
    Finding warning = made_up_finding(Source::likwid);
    warning.severity = Severity::warning;
    folder.write("in/lint.json", lint_document({hostile_finding(Source::intel), warning}));
    folder.write("in/run.json",
                 run_document({"a",
                               {made_up_check(pass), made_up_check(fail),
                                made_up_check(inconclusive), made_up_check(skipped)}}));
    folder.write("in/cut.json", "{");
    report_on(folder, "junit");
    CHECK(in_junit(folder, "*[c[0].tag if len(c) else 'pass' for c in r.iter('testcase')]") ==
          "failure skipped pass failure skipped skipped error");
    CHECK(in_junit(folder, "*map(r.get, ['tests', 'failures', 'skipped', 'errors'])") == "7 2 3 1");
    CHECK(in_junit(folder, "len({c.get('name') for c in r.iter('testcase')})") == "7");
}

TEST_CASE("SARIF has each finding's level, file and line") {
    ReportInputs inputs{.findings = {made_up_finding(Source::intel), hostile_finding(Source::perf)},
                        .results = {{.file = "run.json",
                                     .host = "a",
                                     .checks = {made_up_check(fail), made_up_check(pass)}}}};
    inputs.findings[1].severity = Severity::note;
    const Json log = Json::parse(render_sarif(inputs, build_matrix(inputs), "/home/alice"));
    CHECK(log.at("version") == "2.1.0");
    const Json& results = log.at("runs").at(0).at("results");
    REQUIRE(results.size() == 3);
    const Json& place = results[0].at("locations").at(0).at("physicalLocation");
    CHECK(results[0].at("level") == "error");
    CHECK(place.at("artifactLocation").at("uri") == "my%20tables/BDX/events/demo_core.json");
    CHECK(place.at("region").at("startLine") == 12);
    CHECK(results[1].at("level") == "note");
    const auto text = results[1].at("message").at("text").get<std::string>();
    CHECK(mentions(text, "\\[pwned\\]"));
    CHECK(mentions(text, "{{0}}"));
    CHECK(results[2].at("ruleId") == "offcore-uncore");
    CHECK(mentions(render_sarif(inputs, {}, "/srv"), "\"file:///home/alice/my%20tables/"));
}

TEST_CASE("every rule and experiment has the texts that GitHub's code scanning requires") {
    std::vector<std::string_view> rules;
    std::ranges::transform(all_rules(), std::back_inserter(rules), &RuleInfo::name);
    std::ranges::transform(derived::formula_rules(), std::back_inserter(rules),
                           &derived::FormulaRule::name);
    rules.insert(rules.end(), {"offcore-uncore", "bit-sweep", "core-events"});
    std::vector<Finding> findings;
    findings.reserve(rules.size());
    for (const std::string_view rule : rules) {
        findings.push_back({.id = std::string(rule), .rule = std::string(rule), .message = "Bad."});
    }
    const TempDir folder;
    const std::string saved = folder.write("lint.json", lint_document(findings));
    const Json log = Json::parse(run_evcheck({"report", saved, "--format", "sarif"}).out);
    const Json& run = log.at("runs").at(0);
    REQUIRE(run.at("tool").at("driver").at("rules").size() == rules.size());
    for (const Json& rule : run.at("tool").at("driver").at("rules")) {
        INFO(rule.dump());
        const auto length = [&](const char* key) {
            return rule.at(key).at("text").get<std::string>().size();
        };
        CHECK(length("shortDescription") > 0);
        CHECK(length("fullDescription") > 0);
        CHECK(length("fullDescription") <= 1024);
        CHECK(length("help") > length("fullDescription"));
        CHECK(mentions(rule.at("help").value("markdown", ""), ".md in evcheck's manual"));
    }
    // A finding without a place of its own stands in the file that it was saved in.
    const Json& place = run.at("results").at(0).at("locations").at(0).at("physicalLocation");
    CHECK(mentions(place.at("artifactLocation").at("uri").get<std::string>(), "lint.json"));
    CHECK(place.at("region").at("startLine") == 1);
}

TEST_CASE("a result is read in any layout, and named as damaged even for its raw counts") {
    const std::string saved = read_file(source_path("tests/released/stored/result.json"));
    const TempDir folder;
    const auto read = [&](const std::string& text) {
        return read_report_inputs({folder.write("run.json", text)});
    };
    const Result whole = results_from_json(Json::parse(saved), "run.json").at(0);
    for (const std::string& text :
         {saved, Json::parse(saved).dump(), nlohmann::json::parse(saved).dump(1),
          "\xef\xbb\xbf" + replace_all(saved, "\n", "\r\n")}) {
        const ReportInputs inputs = read(text);
        REQUIRE(inputs.results.size() == 1);
        CHECK(inputs.results[0].checks == whole.checks);
        CHECK(inputs.results[0].version == "0.1.0");
    }
    for (const char* name : {R"("a]")", R"("[a")", R"("[a]")"}) {
        const std::string text =
            replace_all(saved, R"("kernel": "touch-pages")", std::string(R"("kernel": )") + name);
        REQUIRE(text != saved);
        CHECK(read(text).results.at(0).checks == whole.checks);
    }
    const std::size_t raw_counts = saved.find(R"("counts": [)");
    REQUIRE(raw_counts != std::string::npos);
    for (std::size_t at = raw_counts; at < saved.size(); at += 11) {
        std::string garbled = saved;
        garbled[at] = 'x';
        CHECK(read(garbled).damaged.empty() == Json::accept(garbled));
    }
    CHECK(read(saved + saved).damaged.size() == 1);
    CHECK(read(saved.substr(0, saved.size() - 50) + saved).damaged.size() == 1);
    for (std::size_t size = 0; size + 2 < saved.size(); size += 7) {
        CHECK(read(saved.substr(0, size)).damaged.size() == 1);
    }
    CHECK(mentions(read(replace_all(saved, "\"pass\"", "7")).damaged.at(0).message,
                   "checks[0].verdict should be"));
}

TEST_CASE("hostile text stays text in the summary") {
    Check check = made_up_check(fail);
    check.reason = check.event = hostile_text();
    Fleet fleet;
    fleet.add({hostile_text(), {check}});
    fleet.folder.write("in/lint.json", lint_document({hostile_finding(Source::intel)}));
    const std::string text = fleet.summary();
    CHECK(mentions(text, "&lt;img"));
    for (const char* markup :
         {"<", "\n# pwned", "\n```", " [pwned](", "\x1b", "\r", "@example", " `touch"}) {
        CHECK_FALSE(mentions(text, markup));
    }
}

TEST_CASE("ordinary names stay readable in Markdown, and broken UTF-8 is replaced") {
    CHECK(markdown_text("L2_RQSTS.ALL_RFO is 0.5") == "L2_RQSTS.ALL_RFO is 0.5");
    CHECK(markdown_text("1. _a_ | b") == "1\\. \\_a\\_ \\| b");
    CHECK(markdown_block({"```"}) == "``````text\n```\n``````\n");
    CHECK(one_line("caf\xc3\xa9\xc3\n\xed\xa0\x80") == "caf\xc3\xa9? ?");
}

} // namespace
} // namespace evcheck::test
