// The page, in real Chromium.
#include "eventdb/support/text.hpp"
#include "report_inputs.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace evcheck::test {
namespace {

constexpr std::string_view helpers = R"(
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent.trim()).join(";");
const style = (selector, name) => getComputedStyle(all(selector)[0])[name];
const choose = (id, value) => {
  const control = document.getElementById(id);
  control.value = value;
  control.dispatchEvent(new Event("input"));
  return all(".finding").length;
};)";

/// Opens the folder's page with a script after it, and returns the lines that the script says.
std::vector<std::string> in_browser(const TempDir& folder, std::string_view script,
                                    std::string_view fragment = "", bool dark = false) {
    const std::string probe = fmt::format(
        "<script>{{ {}\nconst said = []; const say = value => said.push(value);\n"
        "try {{ {} }} catch (error) {{ say(error); }}\n"
        "document.documentElement.textContent = ['', ...said, ''].join('\\n'); }}</script></body>",
        helpers, script);
    const std::string page = folder.write(
        "probe.html", replace_all(read_file(folder.path("out/report.html")), "</body>", probe));
    const TempDir profile;
    std::vector<std::string> command{
        "chromium",
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--user-data-dir=" + profile.path(),
        "--dump-dom",
        fmt::format("--blink-settings=preferredColorScheme={}", dark ? 0 : 1),
        fmt::format("file://{}#{}", page, fragment)};
    if (geteuid() == 0) {
        command.emplace_back("--no-sandbox");
    }
    const ProcessResult result = run_process(command);
    INFO(result.err);
    REQUIRE(result.status == 0);
    std::vector<std::string> said;
    for (const std::string_view line : words(result.out, "\n")) {
        if (!line.starts_with('<')) {
            said.emplace_back(line);
        }
    }
    return said;
}

using Lines = std::vector<std::string>;

TEST_CASE("the page searches and filters findings, and marks the disputed bits", "[system]") {
    if (!has_program("chromium")) {
        return;
    }
    std::vector<Finding> findings{made_up_finding(Source::intel, "FIRST.HIT"),
                                  made_up_finding(Source::likwid, "SECOND_HIT"),
                                  made_up_finding(Source::likwid, "THIRD_HIT")};
    findings[1].cpus = {ice_lake};
    findings[1].rule = "other";
    findings[2].severity = Severity::warning;
    findings[2].picture = BitPicture{"offcore", {12, 13}, {13}, {{"likwid", {"NEAR", "FAR"}}}};
    const TempDir folder;
    folder.write("in/lint.json", lint_document(findings));
    REQUIRE(report_on(folder, "html").status == 0);
    CHECK(in_browser(folder, R"(
        say(texts("#status"));
        say(texts(".register .disputed"));
        say(choose("severity", ""));
        say(texts(".register th.disputed"));
        say(choose("source", "likwid"));
        say(choose("rule", "other"));
        say(choose("cpu", "broadwell-ep"));
        choose("rule", "");
        say(location.hash);
        choose("cpu", ""); choose("source", "");
        say(choose("q", "first:hit"));
        say(choose("q", "hit absent"));)",
                     "severity=warning") == Lines{"1 of 3 findings: 0 errors, 1 warning, 0 notes",
                                                  "bit 13*;FAR", "3", "9;8", "2", "1", "0",
                                                  "#cpu=broadwell-ep&amp;source=likwid", "1", "0"});
}

TEST_CASE("the page leads with the matrix, and draws a run, in light and dark", "[system]") {
    if (!has_program("chromium")) {
        return;
    }
    Check remote = made_up_check(Verdict::fail);
    remote.node = 1;
    const TempDir folder;
    folder.write("in/a.json", run_document({"a", {made_up_check(Verdict::pass), remote}}));
    folder.write("in/b.json", run_document({"b", {made_up_check(Verdict::pass)}}));
    folder.write("in/c.json", run_document({"c", {made_up_check(Verdict::skipped)}, ice_lake}));
    REQUIRE(report_on(folder, "html").status == 0);
    const bool dark = GENERATE(false, true);
    CHECK(in_browser(folder, R"(
        say(all("h2")[0].textContent);
        say(texts("#matrix .badge"));
        say(all("#disagreements tbody tr").length);
        say(texts("#grid .badge"));
        const inBand = selector => {
          const {x, y, width, height} = all(selector)[0].getBBox();
          return all(".band")[0].isPointInFill(new DOMPoint(x + width / 2, y + height / 2));
        };
        say([inBand(".point.pass"), inBand(".point.fail")]);
        say(style(".badge.skipped", "color") === style(".badge.pass", "color"));
        say(Number(style("body", "backgroundColor").match(/\d+/)) < 128 ? "dark" : "light");
        say(performance.getEntriesByType("resource").length);)",
                     "", dark) == Lines{"Conformance matrix", "✗ FAIL: 1;✓ pass: 1;skipped", "1",
                                        "✓ pass;✗ FAIL", "true,false", "false",
                                        dark ? "dark" : "light", "0"});
}

TEST_CASE("hostile text stays text on the page", "[system]") {
    if (!has_program("chromium")) {
        return;
    }
    Check check = made_up_check(Verdict::fail);
    check.reason = check.event = hostile_text();
    const TempDir folder;
    folder.write("in/lint.json", lint_document({hostile_finding(Source::intel)}));
    folder.write("in/run.json", run_document({hostile_text(), {check}}));
    REQUIRE(report_on(folder, "html").status == 0);
    CHECK(in_browser(folder, R"(
        say(document.title);
        say(all("img, a").length);
        say(texts(".finding dd").includes("<img src=x"));)") ==
          Lines{"evcheck report", "0", "true"});
}

TEST_CASE("with every finding of the public tables the page builds only what it shows",
          "[system]") {
    if (!has_shared() || !has_program("chromium")) {
        return;
    }
    const TempDir folder;
    folder.write("in/lint.json",
                 run_evcheck({"lint", "--json", "--tables", shared_path("tables/intel-perfmon"),
                              "--tables", shared_path("tables/perf-pmu-events"), "--tables",
                              shared_path("tables/likwid")})
                     .out);
    REQUIRE(report_on(folder, "html").status == 0);
    CHECK(in_browser(folder, R"(
        say(all(".finding").length);
        say(all("*").length < 3000);
        const more = document.getElementById("more");
        while (!more.hidden) more.click();
        for (const item of all(".finding")) {
          item.open = true;
          item.ontoggle();
        }
        say(all(".finding > div").length === data.findings.length);)") ==
          Lines{"50", "true", "true"});
}

} // namespace
} // namespace evcheck::test
