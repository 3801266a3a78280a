#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_stat.hpp"
#include "support/catch.hpp"

#include <random>

namespace evcheck::test {
namespace {

std::vector<Result> import_all(const std::string& text) {
    return import_perf_stat(decode_text("perf.txt", text));
}

Count only_count(const std::string& text) {
    const std::vector<Result> results = import_all(text);
    REQUIRE(results.size() == 1);
    REQUIRE(results[0].counts.size() == 1);
    return results[0].counts[0];
}

std::string refusal_of(const std::string& text) {
    return error_of([&] { import_all(text); });
}

} // namespace

TEST_CASE("one count reads the same in every locale and format") {
    const std::string text = GENERATE(
        "     1234567.89 MiB  a/b=1,c=2/", "   1,234,567.89 MiB  a/b=1,c=2/",
        "   1.234.567,89 MiB  a/b=1,c=2/", "   1 234 567,89 MiB  a/b=1,c=2/",
        "   1\u202f234\u202f567,89 MiB  a/b=1,c=2/", "   1\u2019234\u2019567.89 MiB  a/b=1,c=2/",
        "   12,34,567.89 MiB  a/b=1,c=2/   #  3.00 of something", "1234567.89\tMiB\ta/b=1,c=2/",
        "1234567.89,MiB,a/b=1,c=2/,1000,100.00,,", "1234567,89,MiB,a/b=1,c=2/,1000,100,00,,",
        "1234567,89;MiB;a/b=1,c=2/;1000;100,00;;", "1234567.89|MiB|a/b=1,c=2/|1000|100.00||",
        "1234567.89 MiB a/b=1,c=2/ 1000 100.00  ", "\"1234567,89\",\"MiB\",\"a/b=1,c=2/\",1000,100",
        R"({"counter-value" : "1234567.890000", "unit" : "MiB", "event" : "a/b=1,c=2/"})",
        R"({"counter-value" : "1234567,890000", "pcnt-running" : 100,00, "unit" : "MiB", "event" : "a/b=1,c=2/"})",
        "[\n{\n\"counter-value\": 1234567.89,\n\"unit\": \"MiB\",\n\"event\": \"a/b=1,c=2/\"\n}\n]",
        "On Monday, 2 people wrote:\n> >  1234567.89 MiB  a/b=1,c=2/\n\n4 sockets were used.\n",
        "Content-Transfer-Encoding: quoted-printable\n\n 1234567.89 MiB  a/b=3D1,=\nc=3D2/\n",
        "```\n **1234567.89** MiB  \x1b[32ma/b=1,c=2/\x1b[m\n```");
    INFO(text);
    const Count count = only_count(text);
    CHECK(count.value == 1234567.89);
    CHECK(count.unit == "MiB");
    CHECK(count.event == "a/b=1,c=2/");
    CHECK(count.state == CountState::counted);
}

TEST_CASE("every aggregation gives its scope, and the number of CPUs is not the count") {
    const auto [prefix, scope] =
        GENERATE(table<std::string, std::string>({{"CPU3", "CPU3"},
                                                  {"S1,20", "S1"},
                                                  {"S1-D0,20", "S1-D0"},
                                                  {"S1-D0-C4,2", "S1-D0-C4"},
                                                  {"N2,8", "N2"},
                                                  {"S0-D0-L3-ID0,8", "S0-D0-L3-ID0"},
                                                  {"S0-D0-CLS1,4", "S0-D0-CLS1"},
                                                  {"Web Content-4711", "Web Content-4711"}}));
    const bool interval = GENERATE(false, true);
    const std::string csv =
        (interval ? "   1.000123456," : "") + prefix + ",930,,cycles,1000,100.00,,";
    const std::string text = (interval ? "   1.000123456 " : "") + replace_all(prefix, ",", "   ") +
                             "     930      cycles";
    for (const std::string& line : {csv, text}) {
        INFO(line);
        const Count count = only_count(line);
        CHECK(count.scope == scope);
        CHECK(count.value == 930);
        CHECK(count.event == "cycles");
        CHECK(count.time == (interval ? std::optional(1.000123456) : std::nullopt));
    }
}

TEST_CASE("multiplexing is seen wherever the percentage stands, and is not scaled again") {
    const std::string text = GENERATE(
        "  500      cycles     (25.00%)", "  500      cycles  #  1.0 GHz  ( +-  2.50% )  (25,00%)",
        "  500      cycles  [25.00%]", "  500      cycles\n      (25.00%)",
        "  500      cycles   #  1.0 GHz\n            #  0.5 stalled cycles per insn  (25.00%)",
        "  500      cycles   #  1.0 stalled cycles\nper insn  (25.00%)",
        "500,,cycles,group,2,50%,1000,25,00,,", "500::cycles:1000:25.00::");
    INFO(text);
    const Count count = only_count(text);
    CHECK(count.value == 500);
    CHECK(count.state == CountState::multiplexed);
    CHECK(count.running_percent == 25);
}

TEST_CASE("a row that a mailer broke is joined") {
    const Count count =
        only_count(">  51.200567532 S1   1    35026588\n> uncore_mbox_0/event=bbox_cmds_read/\n");
    CHECK(count.value == 35026588);
    CHECK(count.event == "uncore_mbox_0/event=bbox_cmds_read/");
    CHECK(only_count("   25,026      unc_m_cas_count.all\n[uncore_imc_3]\n").pmu == "uncore_imc_3");
}

TEST_CASE("a lone separator before three digits is read from evidence, or refused") {
    CHECK(only_count("  1,234      cycles").value == 1234);
    CHECK(only_count("  1.234      cycles").value == 1234);
    CHECK(only_count("  1.234 MiB  a/b/\n\n  1,002 seconds user\n 1,000000001 seconds time elapsed")
              .value == 1234);
    CHECK(only_count("  1.234 MiB  a/b/\n\n 1.000000001 seconds time elapsed").value == 1.234);
    CHECK(mentions(refusal_of("\n  1,234 MiB  a/b/"), "perf.txt:2: '1,234' is ambiguous"));
    CHECK(mentions(refusal_of("  1.234      cycles\n 1.000000001 seconds time elapsed"),
                   "'1.234' is ambiguous"));
}

TEST_CASE("a damaged row is refused with its line") {
    const std::string row =
        GENERATE("  1.000123456 S1  1   35o26588 a/b/", "  1.000123456 S1  1   35026588",
                 "  1.000123456 S1", "  1.000123456 S1  1   35026588 a/event=bb",
                 "   12x4      cycles", "   -5      a/b/", "   1,23,4      cycles",
                 "1.2E+11,,cycles,1000,100.00,,", "S0,1,5.00,MiB,a/b", "S0,1,5.00,Mi",
                 R"({"counter-value" : "12)", R"({"counter-value" : "many", "event" : "cycles"})",
                 "   123456789012345678901234      cycles", "   1234",
                 "S0,1,about 5.00,MiB,a/b/,1000,100.00,,");
    INFO(row);
    CHECK(mentions(refusal_of("  7      instructions\n" + row + "\n"), "perf.txt:2: "));
}

TEST_CASE("text without counts is refused, and prose beside counts is listed") {
    CHECK(mentions(refusal_of("Dear all,\n2 sockets were used\n"), "no counts"));
    CHECK(mentions(refusal_of("name,age\nAda,36\n"), "no counts"));
    const auto results =
        import_all("$ perf stat -e a/b=1,c=2/ ./stream\nTriad:  5000.1  0.02  0.01\n  7  cycles\n");
    CHECK(results.at(0).counts.size() == 1);
    CHECK(mentions(results.at(0).notes.at(0), "2 lines without counts: 1-2"));
}

TEST_CASE("several runs of perf in one file stay apart") {
    const std::string run =
        " Performance counter stats for 'x':\n\n  7  cycles\n\n  1.5 seconds time elapsed\n";
    const auto results = import_all(run + run);
    REQUIRE(results.size() == 2);
    CHECK(results[1].elapsed_seconds == 1.5);
    const std::string intervals = "1.000000000,7,,cycles\n2.000000000,7,,cycles\n";
    CHECK(import_all(intervals + "1.000000123,7,,cycles\n").size() == 2);
    CHECK(import_all(intervals + "1.000000000,7,,branches\n").size() == 1);
}

TEST_CASE("rows of JSON on one line are all read") {
    const std::string row = R"({"counter-value":"7","event":"cycles"})";
    CHECK(import_all("[" + row + "," + row + ", " + row + "]").at(0).counts.size() == 3);
}

TEST_CASE("what the installed perf prints is read in every format and aggregation") {
    if (!has_program("perf")) {
        return;
    }
    if (run_process({"perf", "stat", "-a", "-e", "page-faults", "true"}).status != 0) {
        skip("perf may not count system-wide here");
        return;
    }
    const std::string format = GENERATE("--big-num", "-x,", "-x;", "-j");
    const auto [mode, scope] = GENERATE(table<std::string, std::string>({{"-a", ""},
                                                                         {"-A", "CPU0"},
                                                                         {"--per-socket", "S0"},
                                                                         {"--per-core", "S0-D0-C"},
                                                                         {"-r2", ""},
                                                                         {"-I20", ""}}));
    const std::string output =
        run_process({"perf", "stat", "-a", format, mode, "-e",
                     "cpu-clock,software/config=2,period=1/", "sleep", "0.03"})
            .err;
    INFO(output);
    const std::vector<Count> counts = import_all(output).at(0).counts;
    // perf prints each event's name once in each of its rows.
    CHECK(counts.size() == (output.size() - replace_all(output, "cpu-clock", "").size()) / 9 * 2);
    CHECK(counts.front().event == "cpu-clock");
    CHECK(counts.front().unit == "msec");
    CHECK(counts.front().value >= 19);
    CHECK(counts.front().scope.starts_with(scope));
    CHECK(counts.back().event == "software/config=2,period=1/");
}

TEST_CASE("mangled perf output is read or refused, and nothing else") {
    const std::string seed_text =
        "# started on\n  1.000000001 S0  2  1,234.50 MiB  a/b=1,c=2/ [x_0] # m (50.00%)\n"
        "1.5,CPU0,<not counted>,,cycles,g,2,50%,10,100,00,,\n"
        "{\"cpu\" : \"0\", \"counter-value\" : \"1,0\", \"event\" : \"e\"}\n";
    std::mt19937 random(1);
    std::size_t read = 0;
    std::size_t refused = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text = seed_text;
        for (int edit = 0; edit < 3; ++edit) {
            text.replace(random() % text.size(), random() % 6,
                         seed_text.substr(random() % seed_text.size(), random() % 4));
        }
        try {
            read += import_all(text).empty() ? 0 : 1;
        } catch (const FileError&) {
            ++refused;
        }
    }
    CHECK(read + refused == 3000);
    CHECK(read > 100);
    CHECK(refused > 100);
}

} // namespace evcheck::test
