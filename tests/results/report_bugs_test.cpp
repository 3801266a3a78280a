#include "eventdb/support/text.hpp"
#include "report_inputs.hpp"
#include "results/report/bug_report.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace evcheck::test {
namespace {

namespace fs = std::filesystem;

/// Their text, by file name.
std::map<std::string, std::string> write_bugs(const TempDir& folder) {
    REQUIRE(report_on(folder, "bugs").status == 0);
    std::map<std::string, std::string> reports;
    for (const auto& entry : fs::directory_iterator(folder.path("out"))) {
        reports[entry.path().filename()] = read_file(entry.path());
    }
    return reports;
}

std::string unwrapped(std::string_view text) {
    const std::vector<std::string_view> all = words(text);
    return join({all.begin(), all.end()}, " ");
}

void check_mail_form(const std::string& mail) {
    INFO(mail);
    for (const std::string_view line : words(mail, "\n")) {
        CHECK(line.size() <= 72);
    }
    const std::string head = mail.substr(0, mail.find("\n\n"));
    for (const std::string_view line : words(head, "\n")) {
        CHECK((line.starts_with("To: ") || line.starts_with("Subject: ") || line.starts_with(' ') ||
               line.starts_with("MIME-") || line.starts_with("Content-")));
    }
}

/// From `start` up to the next blank line or fence.
std::string_view command_at(std::string_view text, std::size_t start) {
    return text.substr(start,
                       std::min(text.find("\n\n", start), text.find("\n```", start)) - start);
}

/// Runs each check_events command of a mail as it stands, and returns how many there were.
int run_libpfm_reproducers(const std::string& mail) {
    const std::string tools = fs::path(program_path()).parent_path() / "tests";
    int count = 0;
    for (std::size_t at = mail.find("\n  LIBPFM_"); at != std::string::npos;
         at = mail.find("\n  LIBPFM_", at + 1)) {
        const std::string command(command_at(mail, at + 1));
        if (contains(command, "check_events")) {
            INFO(command);
            const std::size_t stated = mail.find("Codes  ", at);
            const ProcessResult result =
                run_process({"/bin/sh", "-c", command}, {.environment = {"PATH=" + tools}});
            CHECK(mentions(result.out.substr(result.out.rfind("IDX") + 1) + result.err,
                           mail.substr(stated, mail.find('\n', stated) + 1 - stated)));
            ++count;
        }
    }
    return count;
}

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
    CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
    for (const auto& [name, text] : reports) {
        INFO(text);
        CHECK_FALSE(mentions(name, "pwned"));
        CHECK_FALSE(mentions(text, "\x1b"));
        const std::size_t part = text.find("To reproduce");
        const std::string commands = text.substr(part, text.find("Proposed change") - part);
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

TEST_CASE("on the public tables, the reproducers show what the reports state") {
    if (!has_shared()) {
        return;
    }
    const TempDir folder;
    const std::string tables = shared_path("tables");
    folder.write("in/lint.json",
                 run_evcheck({"lint", "--json", "--tables", tables + "/intel-perfmon", "--tables",
                              tables + "/perf-pmu-events", "--tables", tables + "/likwid"})
                     .out);
    // The three repositories' layouts.
    fs::create_directories(folder.path("tools/perf/pmu-events/arch"));
    fs::create_directory_symlink(tables + "/perf-pmu-events",
                                 folder.path("tools/perf/pmu-events/arch/x86"));
    fs::create_directories(folder.path("src"));
    fs::create_directory_symlink(tables + "/likwid", folder.path("src/includes"));

    int encodings = 0;
    int searches = 0;
    for (const auto& [name, text] : write_bugs(folder)) {
        INFO(name);
        CHECK_FALSE(mentions(text, "/usr/"));
        CHECK_FALSE(mentions(text, "shared/"));
        if (name.ends_with(".txt")) {
            check_mail_form(text);
        }
        if (name.starts_with("libpfm")) {
            encodings += run_libpfm_reproducers(text);
            continue;
        }
        const std::size_t part = text.find("To reproduce");
        const std::size_t start =
            std::min({text.find("grep ", part), text.find("awk ", part), text.find("sed ", part)});
        REQUIRE(start != std::string::npos);
        const std::string root =
            name.starts_with("intel") ? tables + "/intel-perfmon" : folder.path();
        const ProcessResult result = run_process(
            {"sh", "-c", fmt::format("cd {} && {}", shell_quote(root), command_at(text, start))});
        INFO(result.err);
        CHECK_FALSE(result.out.empty());
        ++searches;
    }
    CHECK(encodings > 20);
    CHECK(searches > 20);
}

} // namespace
} // namespace evcheck::test
