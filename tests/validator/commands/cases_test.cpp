#include "eventdb/cpu_models.hpp"
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "setup.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::test {
namespace {

const std::vector<DataRow>& cases() {
    static const std::string text = read_file(source_path("tests/validator/commands/cases.txt"));
    static const std::vector<DataRow> rows = parse_data_rows(text);
    return rows;
}

void check_case(ExplainSetup& setup, const DataRow& row) {
    const commands::Explanation explanation = setup.explain(std::string(row.text(2)));
    const std::string said = summarise(explanation);
    INFO(fmt::format("{}: {}\n{}", row.text(0), row.text(2), said));
    if (row.text(3) == "clean" || explanation.findings.empty()) {
        CHECK((said.empty() ? "clean" : "some finding") == row.text(3));
        return;
    }
    const Finding& worst = explanation.findings.front();
    CHECK(fmt::format("{} {}", to_string(worst.severity), worst.rule) == row.text(3));
    CHECK(explanation.failed() == (worst.severity == Severity::error));
    for (const std::string_view part : split(row.text(4), ';')) {
        CHECK(mentions(said, part));
    }
    if (!row.text(5).empty()) {
        CHECK((worst.fix.empty() ? "none" : worst.fix) == row.text(5));
    }
    if (!worst.fix.empty()) {
        const commands::Explanation again = setup.explain(worst.fix);
        INFO(fmt::format("corrected: {}\n{}", worst.fix, summarise(again)));
        CHECK(is_quiet(again));
    }
}

void check_cases(bool public_tables, bool with_machines) {
    std::map<std::pair<std::string, std::string>, std::vector<const DataRow*>> by_setup;
    for (const DataRow& row : cases()) {
        const std::string_view marks = row.text(1);
        const std::string_view machine = marks == "tables" ? "" : marks;
        if (machine.empty() != with_machines && (public_tables || marks != "tables")) {
            by_setup[{std::string(row.text(0)), std::string(machine)}].push_back(&row);
        }
    }
    REQUIRE_FALSE(by_setup.empty());
    for (const auto& [key, rows] : by_setup) {
        const TempDir folder;
        ExplainSetup setup(select_cpus(key.first).back(), public_tables,
                           with_machines ? std::optional(expand_machine(key.second, folder))
                                         : std::nullopt);
        for (const DataRow* row : rows) {
            check_case(setup, *row);
        }
    }
}

} // namespace

TEST_CASE("commands get their outcome from libpfm4 alone", "[explain]") {
    check_cases(false, false);
}

TEST_CASE("commands get their outcome with the public tables", "[explain]") {
    if (has_shared()) {
        check_cases(true, false);
    }
}

TEST_CASE("commands get their outcome on a machine's sysfs", "[explain]") {
    if (has_shared()) {
        check_cases(false, true);
    }
}

TEST_CASE("the manual lists each command rule that a case shows", "[explain]") {
    const std::string manual = read_file(source_path("docs/explain.md"));
    for (const DataRow& row : cases()) {
        if (row.text(3) != "clean") {
            CHECK(mentions(manual, fmt::format("| `{}` |", row.list(3).back())));
        }
    }
}

TEST_CASE("known settings of SMT and the watchdog decide whether a group fits", "[explain]") {
    const auto outcome = [](commands::MachineState machine, const std::string& group) {
        ExplainSetup setup(select_cpus("SKX").front(), false, {}, std::move(machine));
        const std::string said = summarise(setup.explain("perf stat -e " + group));
        return said.substr(0, said.find(':'));
    };
    const std::string four = "{r3f24,rff24,r2124,r2224,";
    CHECK(outcome({.smt = true}, four + "r2424}") == "error group-fit");
    CHECK(outcome({.smt = false}, four + "r2424}").empty());
    CHECK(outcome({.smt = true, .nmi_watchdog = true}, four + "cycles}") == "error watchdog");
    CHECK(outcome({.smt = true, .nmi_watchdog = false}, four + "cycles}").empty());
}

TEST_CASE("a guest without PEBS, or without a PMU, is told so", "[explain]") {
    const TempDir guest;
    const CpuId cpu = select_cpus("SKX").front();
    guest.write("bus/event_source/devices/software/type", "1\n");
    ExplainSetup without_pmu(cpu, false, guest.path());
    CHECK(mentions(summarise(without_pmu.explain("perf stat -e cycles ls")), "error no-core-pmu"));
    CHECK(
        mentions(summarise(without_pmu.explain("perf stat -e msr/tsc/ ls")), "error missing-pmu"));
    CHECK(summarise(without_pmu.explain("perf stat -e page-faults ls")).empty());

    guest.write("bus/event_source/devices/cpu/type", "4\n");
    guest.write("bus/event_source/devices/cpu/format/event", "config:0-7\n");
    guest.write("bus/event_source/devices/cpu/caps/max_precise", "0\n");
    ExplainSetup without_pebs(cpu, false, guest.path());
    const commands::Explanation explanation = without_pebs.explain("perf record -e rc0:pp ls");
    CHECK(mentions(summarise(explanation), "guest"));
    CHECK(explanation.findings.at(0).fix == "perf record -e rc0 ls");
}

TEST_CASE("what no rule examined is listed as not checked", "[explain]") {
    ExplainSetup setup(select_cpus("SKX").front(), false);
    for (const auto& [line, part] : std::vector<std::pair<std::string, std::string>>{
             {"perf stat -e $EVENTS ls", "$EVENTS"},
             {"perf stat $OPTIONS -e cycles ls", "$OPTIONS"},
             {"perf stat -C $CPU -e cycles ls", "-C $CPU"},
             {"perf stat --smi-cost ls", "--smi-cost"},
             {"perf stat --of-a-later-perf -e cycles ls", "--of-a-later-perf"},
             {"perf stat -e cycles:b ls", ":b"},
             {"perf stat -e sched:sched_switch ls", "sched:sched_switch"},
             {"perf stat -a -e i915/rc6-residency/ ls", "--sysfs"},
             {"perf record -j abort_tx -e cycles ls", "abort_tx"},
             {"perf stat -e r77f7 ls", "r77f7"}}) {
        INFO(line);
        CHECK(mentions(join(setup.explain(line).unchecked, "\n"), part));
    }
    for (const char* line : {"perf stat -x, -r 3 -o $FILE -e cycles,cs,r3f24 -- $APP", "perf top",
                             "perf stat -dd --no-big-num ls", "perf record -g -F 99 -p $PID"}) {
        INFO(line);
        CHECK(join(setup.explain(line).unchecked, "\n").empty());
    }
}

TEST_CASE("no command is offered while an error would remain in it", "[explain]") {
    ExplainSetup setup(select_cpus("SKX").front(), false);
    const commands::Explanation explanation = setup.explain("perf stat -e r243f,r01b7 ls");
    REQUIRE(explanation.findings.size() == 2);
    CHECK(explanation.findings[0].fix.empty());
    CHECK(mentions(explanation.findings[0].message, "r3f24"));
}

} // namespace evcheck::test
