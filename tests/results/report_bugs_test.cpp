#include "eventdb/support/text.hpp"
#include "report_inputs.hpp"
#include "report_mails.hpp"
#include "results/report/bug_index.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <filesystem>

namespace evcheck::test {
namespace {

namespace fs = std::filesystem;

SavedResult measured(std::vector<Check> checks, const std::string& host = "secret-node7") {
    return {.file = "/home/alice/run.json",
            .host = host,
            .cpu = broadwell,
            .kernel = "6.1.0-alice",
            .checks = std::move(checks)};
}

TEST_CASE("each upstream gets its own form, with all that a maintainer needs") {
    const auto [source, start] = GENERATE(table<Source, std::string>({
        {Source::intel, "# broadwell-ep: DEMO.HIT"},
        {Source::likwid, "# broadwell-ep: DEMO.HIT"},
        {Source::libpfm, "To: perfmon2-devel@lists.sourceforge.net\nSubject: broadwell-ep"},
        {Source::perf, "To: linux-perf-users@vger.kernel.org\nSubject: perf vendor events"},
    }));
    const std::vector<BugReport> reports =
        draft_bug_reports({.findings = {made_up_finding(source)}});
    REQUIRE(reports.size() == 1);
    const std::string& text = reports[0].text;
    INFO(text);
    CHECK(text.starts_with(start));
    for (const char* part : {"GenuineIntel-6-4F", "version 7", "umask 0x1", "umask 0x2", "Linux:",
                             "To reproduce", "Proposed change", "Set the umask to 0x2."}) {
        CHECK(mentions(unwrapped(text), part));
    }
    CHECK_FALSE(mentions(text, "alice"));
    CHECK_FALSE(mentions(text, "question"));
    if (start.starts_with("To")) {
        check_mail_form(text);
    }
}

TEST_CASE("a doubt is put as a question, and notes and private tables make no report") {
    Finding doubt = made_up_finding(Source::likwid);
    doubt.source.reset();
    doubt.severity = Severity::warning;
    Finding note = made_up_finding(Source::intel);
    note.severity = Severity::note;
    const auto reports =
        draft_bug_reports({.findings = {doubt, note, made_up_finding(Source::xml)}});
    REQUIRE(reports.size() == 1);
    CHECK(reports[0].upstream->source == Source::likwid);
    CHECK(reports[0].title.ends_with('?'));
    CHECK_FALSE(mentions(reports[0].text, "Proposed change"));
}

TEST_CASE("a failed check is one report however many hosts saw it, and names none of them") {
    Check check = made_up_check(Verdict::fail);
    check.reason = "on secret-node7 it counted half";
    check.odd_one_out = Party::core;
    ReportInputs inputs{.results = {measured({check}), measured({check}, "secret-node8")}};
    auto reports = draft_bug_reports(inputs);
    REQUIRE(reports.size() == 1);
    CHECK(reports[0].title == "broadwell-ep: DEMO_LOCAL does not count local DRAM reads");
    CHECK(mentions(reports[0].text, "src/includes/perfmon_demo_events.txt:7"));
    CHECK_FALSE(mentions(reports[0].text, "secret"));
    CHECK_FALSE(mentions(reports[0].text, "alice"));

    inputs.results.push_back(measured({made_up_check(Verdict::pass)}, "third"));
    reports = draft_bug_reports(inputs);
    REQUIRE(reports.size() == 1);
    CHECK(reports[0].is_question);

    CHECK(
        draft_bug_reports({.results = {measured({made_up_check(Verdict::inconclusive)})}}).empty());
}

TEST_CASE("a measurement joins only the findings that it bears on") {
    Finding finding = made_up_finding(Source::likwid, "DEMO_LOCAL");
    finding.severity = Severity::warning;
    finding.evidence[0].raw = made_up_check(Verdict::fail).raw;
    const auto reports_with = [&](Verdict verdict) {
        return draft_bug_reports(
            {.findings = {finding}, .results = {measured({made_up_check(verdict)})}});
    };
    REQUIRE(reports_with(Verdict::fail).size() == 1);
    CHECK_FALSE(reports_with(Verdict::fail)[0].is_question);
    finding.severity = Severity::error;
    CHECK(reports_with(Verdict::pass)[0].is_question);

    SECTION("another model") {
        finding.cpus = {ice_lake};
    }
    SECTION("another version of the table") {
        finding.evidence[0].table = "demo.txt";
    }
    SECTION("a finding about counters") {
        finding.rule = "counter-mismatch";
    }
    SECTION("an entry of that name with another code") {
        finding.evidence[0].raw = RawConfig{0x2b7, 0x400};
    }
    SECTION("a finding about the entry's request bits") {
        finding.corrections = {{"DEMO_LOCAL", Field::extra, 0x400, 0x401, "demo"}};
    }
    SECTION("another entry with the same bits") {
        finding.events[0] = finding.evidence[0].event = "DEMO_OTHER";
        finding.picture = BitPicture{"offcore response register", {10}, {10}};
    }
    const auto apart = reports_with(Verdict::fail);
    REQUIRE(apart.size() == 2);
    CHECK_FALSE(mentions(apart[0].text, "Measurements"));
}

TEST_CASE("hostile text reaches no header, markup, shell or file name") {
    const TempDir folder;
    folder.write("in/lint.json",
                 lint_document({hostile_finding(Source::intel), hostile_finding(Source::likwid),
                                hostile_finding(Source::libpfm), hostile_finding(Source::perf)}));
    const auto reports = write_bugs(folder);
    CHECK(reports.size() == 4);
    const std::string index = read_file(folder.path("out/index.markdown"));
    CHECK_FALSE(mentions(index, "<img"));
    CHECK_FALSE(mentions(index, " [pwned]("));
    CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
    for (const auto& [name, text] : reports) {
        INFO(text);
        CHECK_FALSE(mentions(name, "pwned"));
        CHECK_FALSE(mentions(text, "\x1b"));
        const std::size_t end = text.find("Proposed change");
        const std::size_t part = std::min(text.find("To reproduce"), end);
        const std::string commands = text.substr(part, end - part);
        CHECK_FALSE(mentions(commands, "touch"));
        if (name.ends_with(".txt")) {
            check_mail_form(text);
            CHECK_FALSE(mentions(text, "\nBcc:"));
        } else {
            CHECK_FALSE(mentions(text.substr(0, text.find("\n```")), "<"));
            CHECK_FALSE(mentions(text, "\n# pwned"));
        }
    }
}

TEST_CASE("a lint and the bit 12 recording make one Westmere-EX report") {
    const TempDir folder;
    const std::string recording = source_path("results/recordings/local-bit12.txt");
    folder.write("in/judged.json",
                 run_evcheck({"judge", recording, "--cpu", "westmere-ex", "--json"}).out);
    const auto alone = write_bugs(folder);
    REQUIRE(alone.size() == 1);
    CHECK(run_libpfm_reproducers(alone.begin()->second) > 0);

    fs::remove_all(folder.path("out"));
    folder.write("in/lint.json", run_evcheck({"lint", "--cpu", "westmere-ex", "--json"}).out);
    auto reports = write_bugs(folder);
    std::erase_if(reports, [](const auto& report) {
        return !contains(report.second, "LOCAL_DRAM_AND_REMOTE_CACHE_HIT");
    });
    REQUIRE(reports.size() == 1);
    const std::string& mail = reports.begin()->second;
    for (const char* part : {"bit 12", "bit 14", "574", "74,800,354", "10ff"}) {
        CHECK(mentions(unwrapped(mail), part));
    }
    CHECK(run_libpfm_reproducers(mail) > 0);
}

TEST_CASE("a finding of the first release is counted, and gives no 'likewise'") {
    Finding finding = made_up_finding(Source::likwid);
    Evidence second = finding.evidence[0];
    second.event = "DEMO.MISS";
    finding.evidence.insert(finding.evidence.begin() + 1, second);
    finding.events.push_back(second.event);
    finding.message += " 3 more are affected.";
    finding.fix += " Correct the others likewise.";
    const std::string text = draft_bug_reports({.findings = {finding}}).at(0).text;
    CHECK(mentions(text, "(2 entries)"));
    CHECK(mentions(text, "In all, 2 entries are affected."));
    CHECK_FALSE(mentions(text, "3 more"));
    CHECK_FALSE(mentions(text, "likewise"));
}

TEST_CASE("the index has each report under its project, worst first") {
    const auto named = [](Source source, const std::string& name, Severity severity) {
        Finding finding = made_up_finding(source, name);
        finding.severity = severity;
        finding.evidence[0].raw = made_up_check(Verdict::fail).raw;
        return finding;
    };
    Finding used = named(Source::likwid, "IN_A_GROUP", Severity::error);
    used.reaches = {{Source::likwid, "MEM"}};
    const std::string index = render_bug_index(
        draft_bug_reports({.findings = {named(Source::intel, "OF_INTEL", Severity::error),
                                        named(Source::likwid, "IN_DOUBT", Severity::warning),
                                        named(Source::likwid, "PLAIN", Severity::error), used,
                                        named(Source::likwid, "DEMO_LOCAL", Severity::error)},
                           .results = {measured({made_up_check(Verdict::fail)})}}));
    INFO(index);
    std::size_t at = 0;
    for (const char* part : {"| LIKWID | 3 | 1 |", "## LIKWID", "DEMO_LOCAL", "IN_A_GROUP", "PLAIN",
                             "### Questions", "IN_DOUBT", "## intel/perfmon", "OF_INTEL"}) {
        at = index.find(part, at);
        REQUIRE(at != std::string::npos);
    }
}

} // namespace
} // namespace evcheck::test
