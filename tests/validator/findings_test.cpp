// How observations become findings, and what a baseline and a diff make of them.
#include "sample_tables.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"
#include "validator/baseline.hpp"
#include "validator/rule_list.hpp"
#include "validator/table_diff.hpp"

#include <filesystem>
#include <regex>
#include <set>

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

TEST_CASE("each faulty entry has its own corrections") {
    const Finding finding = finding_for({{"EXEC.GE_3", no_threshold}, {"EXEC.GE_4", {0xb1, 2}}});
    REQUIRE(finding.corrections.size() == 2);
    const Correction& second = finding.corrections[1];
    CHECK(finding.corrections[0].new_value == 3);
    CHECK(std::tie(second.event, second.field, second.old_value, second.new_value) ==
          std::tuple("EXEC.GE_4", Field::cmask, 0U, 4U));
    CHECK(second.location == Location{"haswell.intel", 2});
    CHECK(second.cpus == select_cpus("haswell"));
    CHECK(corrected_encoding({0xb1, 2}, second) == Encoding{0xb1, 2, 0, 4});
}

TEST_CASE("both entries of a swap are corrected, and their witnesses are not at fault") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"L2.HIT", {0x24, 1}}, {"L2.MISS", {0x24, 2}}});
    tables.add(Source::likwid, "haswell", {{"L2.HIT", {0x24, 2}}, {"L2.MISS", {0x24, 1}}});
    const Finding finding = tables.only("swapped-pair");
    REQUIRE(finding.corrections.size() == 2);
    CHECK(finding.corrections[0].new_value == 1);
    CHECK(finding.corrections[1].new_value == 2);
    CHECK(finding.headline == "L2.HIT and L2.MISS are swapped");
    for (const Evidence& evidence : finding.evidence) {
        CHECK(evidence.is_faulty == (evidence.source == "likwid"));
    }
}

TEST_CASE("a field that only some PMUs have is corrected as config bits") {
    // AMD's PPR for family 19h puts the L3's thread mask in bits 56-57.
    const auto with_threads = [](std::uint64_t mask) {
        return Encoding{.event = 4, .others = {{"threadmask", mask}}};
    };
    SampleTables tables;
    tables.add(Source::perf, "zen4", {{"L3.ALL", with_threads(3)}}, "amd_l3");
    tables.add(Source::likwid, "zen4", {{"L3.ALL", with_threads(1)}}, "amd_l3");
    const Correction correction = tables.only("encoding-mismatch").corrections.at(0);
    CHECK(correction.field == Field::others);
    const Pmu& layout = builtin_pmu(select_cpus("zen4").front(), "amd_l3");
    CHECK(pack(corrected_encoding(with_threads(1), correction), layout).config ==
          0x300000000000004);
}

TEST_CASE("a counter list is corrected, and its finding says that it is about counters") {
    SampleTables tables;
    // Haswell has eight general counters with SMT off.
    tables.add(Source::intel, "haswell", {{"L2.HIT", {0x24, 1}}}).events[0].counters = {
        CounterKind::general, 0x3ff};
    const Finding finding = tables.only("impossible-counter");
    CHECK(finding.aspect == Aspect::counters);
    const Correction& correction = finding.corrections.at(0);
    CHECK(std::tie(correction.field, correction.old_value, correction.new_value) ==
          std::tuple(Field::counters, 0x3ffU, 0xffU));
}

TEST_CASE("a chosen rule reports what another rule would have spoken for") {
    SampleTables tables;
    tables.add(Source::intel, "haswell", {{"L2.HIT", {0x24, 1}}, {"L2.MISS", {0x24, 2}}});
    tables.add(Source::likwid, "haswell", {{"L2.HIT", {0x24, 1}}, {"L2.MISS", {0x24, 1}}});
    CHECK(tables.only("encoding-mismatch").severity == Severity::error);
    const LintResult chosen = lint(
        tables.database(), {}, [](std::string_view rule) { return rule == "duplicate-encoding"; });
    REQUIRE(chosen.findings.size() == 1);
    CHECK(chosen.findings[0].events == Names{"L2.HIT", "L2.MISS"});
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

TEST_CASE("the command rules in the code, the registry and the manual are the same") {
    std::string code = read_file(source_path("validator/code_findings.cpp"));
    for (const auto& file :
         std::filesystem::directory_iterator(source_path("validator/commands"))) {
        code += read_file(file.path());
    }
    const std::regex call(R"re(report\(\s*"([a-z0-9-]+)",)re");
    for (std::sregex_iterator at(code.begin(), code.end(), call), end; at != end; ++at) {
        CHECK(rule_info(at->str(1)).name == at->str(1));
    }
    const std::string manual = read_file(source_path("docs/explain.md"));
    std::set<std::string_view> names;
    for (const RuleInfo& rule : all_rules()) {
        const std::string name(rule.name);
        INFO(name);
        CHECK(names.insert(rule.name).second);
        if (rule.check == nullptr) {
            CHECK(code.find('"' + name + '"') != std::string::npos);
            CHECK(manual.find('`' + name + '`') != std::string::npos);
        }
    }
}

} // namespace evcheck::test
