// How observations become findings, and what a baseline and a diff make of them.
#include "sample_tables.hpp"

#include "eventdb/cpu_models.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"
#include "validator/baseline.hpp"
#include "validator/rule_list.hpp"
#include "validator/table_diff.hpp"

namespace evcheck::test {

namespace {

const Encoding no_threshold{0xb1, 1};

Finding finding_for(const std::vector<Sample>& samples) {
    SampleTables tables;
    tables.add(Source::intel, "haswell", samples);
    return tables.only("implied-modifier");
}

} // namespace

TEST_CASE("one fault in two models and in perf is one finding") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"EXEC.GE_3", no_threshold}});
    tables.add(Source::intel, "haswell-ep", {{"EXEC.GE_3", no_threshold}});
    tables.add(Source::perf, "haswell", {{"EXEC.GE_3", no_threshold}});
    const Finding finding = tables.only("implied-modifier");
    CHECK(finding.source == Source::intel);
    CHECK(finding.evidence.size() == 2);
}

TEST_CASE("asking about one CPU narrows the report and not the evidence") {
    SampleTables tables;
    tables.add(Source::intel, "ivybridge", {{"LSD.UOPS", {0xa8, 1}}});
    tables.add(Source::intel, "haswell", {{"LSD.UOPS", {0xa8, 1}}});
    tables.add(Source::intel, "broadwell", {{"LSD.UOPS", {0xa8, 2}}});
    CHECK(lint(tables.database(), select_cpus("haswell")).findings.empty());
    const LintResult result = lint(tables.database(), select_cpus("broadwell"));
    CHECK(result.findings.size() == 1);
    CHECK(result.coverage.at(0).with_relatives_only == 1);
    CHECK(result.single_source_cpus == select_cpus("broadwell"));
}

TEST_CASE("an id survives moved lines, and changes with a further fault in the family") {
    const Sample fault{"EXEC.GE_3", no_threshold};
    const std::string id = finding_for({fault}).id;
    CHECK(finding_for({{"LSD.UOPS", {0xa8, 1}}, fault}).id == id);
    CHECK(finding_for({fault, {"EXEC.GE_4", {0xb1, 2}}}).id != id);
}

TEST_CASE("a baseline knows a finding that has shrunk, and not one that has grown or changed") {
    const Sample first{"EXEC.GE_3", no_threshold};
    const Sample second{"EXEC.GE_4", {0xb1, 2}};
    const Baseline baseline({stripped_for_baseline(finding_for({first, second}))});
    CHECK(baseline.knows(finding_for({second})));
    CHECK_FALSE(baseline.knows(finding_for({first, second, {"EXEC.GE_5", {0xb1, 4}}})));
    CHECK_FALSE(baseline.knows(finding_for({{"EXEC.GE_3", {0xb1, 8}}})));
}

TEST_CASE("a diff shows encodings and not text") {
    SampleTables before;
    SampleTables after;
    before.add(Source::intel, "haswell",
               {{"A.SAME", {1, 1}, "Old words"},
                {"A.CHANGED", {1, 2}},
                {"A.OLD_NAME", {1, 4}},
                {"A.GONE", {1, 8}}});
    after
        .add(Source::intel, "haswell",
             {{"A.NEW", {1, 0x20}},
              {"A.NEW_NAME", {1, 4}},
              {"A.CHANGED", {1, 0x10}},
              {"A.SAME", {1, 1}, "New words"}})
        .path = "new";
    Names changes;
    for (const TableChange& change : diff_tables(before.database(), after.database(), {}).changes) {
        changes.push_back(std::string(change.kind())
                              .append(" ")
                              .append((change.after ? change.after : change.before)->name));
    }
    CHECK(changes ==
          Names{"changed A.CHANGED", "renamed A.NEW_NAME", "removed A.GONE", "added A.NEW"});
}

TEST_CASE("every rule has a section in docs/rules.md") {
    const std::string page = read_file(source_path("docs/rules.md"));
    for (const Rule& rule : table_rules()) {
        INFO(rule.name);
        CHECK(page.find(std::string("### ").append(rule.name).append("\n")) != std::string::npos);
    }
}

} // namespace evcheck::test
