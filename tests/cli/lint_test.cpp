// evcheck lint and evcheck diff, as a user runs them.
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {
namespace {

using Arguments = std::vector<std::string>;
using nlohmann::json;

std::string fixture(const std::string& name) {
    return source_path("tests/cli/fixtures/" + name);
}

ProcessResult lint_file(const std::string& table, const Arguments& more = {}) {
    Arguments arguments{"lint", "--cpu", "haswell", "--source", "intel", "--tables", table};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return run_evcheck(arguments);
}

std::string with_second_fault() {
    return replace_all(read_file(fixture("faulty_core.json")), R"("CounterMask": "6")",
                       R"("CounterMask": "0")");
}

bool holds(const json& list, std::string_view item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

/// The worst severity that the findings give a libpfm4 event on a CPU.
std::string severity_of(const json& findings, std::string_view cpu, std::string_view event) {
    for (const json& finding : findings) {
        if (holds(finding["cpus"], cpu) && holds(finding["events"], event)) {
            return finding["severity"];
        }
    }
    return "none";
}

} // namespace

TEST_CASE("a mistyped option is named, with the nearest one") {
    CHECK(mentions(run_evcheck({"lint", "--sevrity", "error"}).err,
                   "unknown option '--sevrity' (nearest: --severity)"));
    CHECK(mentions(run_evcheck({"lint", "more"}).err, "unexpected argument 'more'"));
    CHECK(mentions(run_evcheck({"lint", "--cpu"}).err, "--cpu needs a value"));
}

TEST_CASE("lint finds Westmere-EX's local DRAM bit without Intel's files") {
    const ProcessResult ex =
        run_evcheck({"lint", "--cpu", "westmere-ex", "--rule", "offcore-bit-meaning"});
    CHECK(ex.status == 1);
    CHECK(mentions(ex.out, "puts local DRAM on offcore bit 12"));
    CHECK(mentions(ex.out, "*  14 |"));
    CHECK(run_evcheck({"lint", "--cpu", "westmere-ep", "--rule", "offcore-bit-meaning"}).status ==
          0);
}

TEST_CASE("lint names the file and line, and its filters decide the exit status") {
    const std::string table = fixture("faulty_core.json");
    const ProcessResult result = lint_file(table);
    CHECK(result.status == 1);
    CHECK(result.out.starts_with(table + ":6: error: [field-order]"));
    CHECK(mentions(result.out, "No second source covers haswell"));
    CHECK(lint_file(table, {"--skip-rule", "field-order"}).status == 0);
    CHECK(lint_file(table, {"--at-fault", "libpfm,likwid"}).status == 0);
    CHECK(lint_file(table, {"--at-fault", "intel", "--severity", "error"}).status == 1);

    const ProcessResult typo = lint_file(table, {"--rule", "feild-order"});
    CHECK(typo.status == 2);
    CHECK(mentions(typo.err, "field-order"));
}

TEST_CASE("with a baseline, only a new fault fails, even after lines move") {
    const TempDir folder;
    const std::string baseline = folder.path("known.json");
    REQUIRE(lint_file(fixture("faulty_core.json"), {"--write-baseline", baseline}).status == 0);

    const std::string moved =
        folder.write("moved.json", "\n\n\n" + read_file(fixture("faulty_core.json")));
    CHECK(lint_file(moved, {"--baseline", baseline}).status == 0);

    const ProcessResult worse = lint_file(folder.write("worse.json", with_second_fault()),
                                          {"--baseline", baseline, "--json"});
    CHECK(worse.status == 1);
    const json findings = json::parse(worse.out)["findings"];
    REQUIRE(findings.size() == 1);
    CHECK(findings[0]["events"][0] == "WAITING.CYCLES_GE_6");
}

TEST_CASE("a baseline of format 1 still opens") {
    const ProcessResult result =
        lint_file(fixture("faulty_core.json"), {"--baseline", fixture("baseline_format_1.json")});
    CHECK(result.status == 0);
    CHECK(mentions(result.out, "The baseline hides 1 finding"));
}

TEST_CASE("a table is not taken for a baseline, nor overwritten by one") {
    const TempDir folder;
    const std::string table = folder.write("table.json", with_second_fault());
    CHECK(lint_file(table, {"--baseline", table}).status == 2);
    CHECK(lint_file(table, {"--write-baseline", folder.path("./table.json")}).status == 2);
    CHECK(read_file(table) == with_second_fault());
}

TEST_CASE("diff shows the changed field and the finding that it brings or removes") {
    const TempDir folder;
    const std::string before = fixture("faulty_core.json");
    const std::string after = folder.write("after.json", with_second_fault());
    const ProcessResult forward =
        run_evcheck({"diff", before, after, "--cpu", "haswell", "--source", "intel"});
    CHECK(forward.status == 1);
    CHECK(mentions(forward.out, "WAITING.CYCLES_GE_6: cmask 6 -> unset"));
    CHECK(mentions(forward.out, "[implied-modifier]"));
    CHECK_FALSE(contains(forward.out, "[field-order]"));

    const ProcessResult back =
        run_evcheck({"diff", after, before, "--cpu", "haswell", "--source", "intel", "--json"});
    CHECK(back.status == 0);
    CHECK(json::parse(back.out)["resolved"].at(0)["rule"] == "implied-modifier");
}

TEST_CASE("the known defects of libpfm 4.13 get their severities") {
    if (!has_shared()) {
        return;
    }
    const json document =
        json::parse(run_evcheck({"lint", "--json", "--tables", shared_path("tables")}).out);
    for (const json& table : document["tables"]) {
        if (table["source"] == "libpfm" &&
            !table["version"].get<std::string>().starts_with("4.13")) {
            skip("the list of defects is that of libpfm 4.13");
            return;
        }
    }
    const std::string cases = read_file(shared_path("cases/live-defects.tsv"));
    const std::vector<std::string_view> lines = words(cases, "\n");
    REQUIRE(lines.size() > 1);
    for (std::size_t i = 1; i < lines.size(); ++i) {
        const std::vector<std::string_view> row = split(lines[i], '\t');
        const std::string severity = severity_of(document["findings"], row.at(0), row.at(1));
        INFO(lines[i] << " drew " << severity);
        CHECK((row.at(4) == "no error" ? severity != "error" : contains(row.at(4), severity)));
    }
}

} // namespace evcheck::test
