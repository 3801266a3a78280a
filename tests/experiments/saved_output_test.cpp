// perf's output as logs, job launchers, mail and workloads leave it.
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_stat.hpp"
#include "made_up_recording.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>

namespace evcheck::test {
namespace {

/// Every run with its heading and rows, without the line numbers.
std::string rows_in(const std::string& text) {
    std::string rows;
    for (const Result& result : import_perf_stat(decode_text("perf.txt", text))) {
        rows += fmt::format("run {} {}\n", result.target, result.elapsed_seconds.value_or(0));
        for (const Count& count : result.counts) {
            rows += fmt::format("{} {} {} {} {} {} {} {}\n", count.time.value_or(0), count.scope,
                                count.cpus.value_or(0), count.value.value_or(-1), count.unit,
                                count.event, count.cgroup, to_string(count.state));
        }
    }
    return rows;
}

MadeUpRecording each_shape() {
    const Summing summing =
        GENERATE(Summing::machine, Summing::socket, Summing::core, Summing::cpu);
    const Layout layout = GENERATE(Layout::text, Layout::csv, Layout::json);
    const unsigned intervals = GENERATE(0U, 2U);
    return {.summing = summing, .layout = layout, .intervals = intervals};
}

std::string with_prefix(const std::string& prefix, const std::vector<std::string>& lines) {
    return prefix + join(lines, "\n" + prefix) + '\n';
}

} // namespace

TEST_CASE("what a launcher or a log puts before each line changes no row") {
    const std::vector<std::string> lines = each_shape().lines();
    for (const char* prefix :
         {"0: ", " 12: ", "node7.example: ", "node7: 3: ", "[1,0]<stderr>:", "[2] ", "web_1  | ",
          "2026-03-01T12:00:00.1234567Z ", "[2026-03-01T12:00:00.123Z] ", "[12:00:00] ",
          "12:00:00  ", "test\tRun perf\t2026-03-01T12:00:00.1234567Z ",
          "Mar 01 12:00:00 node7 sh[812]: ", "#12 3.456 ", "1772366400.123456 ", "> > 0: "}) {
        INFO(prefix);
        CHECK(rows_in(with_prefix(prefix, lines)) == rows_in(with_prefix("", lines)));
    }
}

TEST_CASE("line numbers change no row") {
    const std::vector<std::string> lines = each_shape().lines();
    std::string numbered;
    for (std::size_t at = 0; at < lines.size(); ++at) {
        numbered += fmt::format("{:6}\t{}\n", at + 1, lines[at]);
    }
    CHECK(rows_in(numbered) == rows_in(with_prefix("", lines)));
}

TEST_CASE("appended runs, and interleaved tasks, stay apart") {
    MadeUpRecording setup = each_shape();
    const std::vector<std::string> first = setup.lines();
    setup.placement = Placement::all_local;
    setup.core_factor = 0.5;
    const std::vector<std::string> second = setup.lines();
    const std::string both = rows_in(join(first, "\n")) + rows_in(join(second, "\n"));
    CHECK(rows_in(with_prefix("", first) + with_prefix("", second)) == both);
    std::string interleaved;
    for (std::size_t at = 0; at < first.size(); ++at) {
        interleaved += fmt::format("0: {}\n1: {}\n", first[at], second[at]);
    }
    CHECK(rows_in(interleaved) == both);
}

TEST_CASE("rows whose line breaks were lost are parted again, wherever they were wrapped") {
    const std::string text = join(each_shape().lines(), "\n");
    const std::vector<std::string_view> all = words(text);
    const std::string flat =
        "Here is what I got: " + join({all.begin(), all.end()}, " ") + " Thanks";
    CHECK(rows_in(flat) == rows_in(text));
    if (!contains(text, "{")) {
        for (const std::size_t width : {60U, 72U, 80U, 100U}) {
            INFO(wrap(flat, "", width));
            CHECK(rows_in(wrap(flat, "", width)) == rows_in(text));
        }
    }
}

TEST_CASE("a percentage survives lost line breaks and remarks, and an unclear number is refused") {
    const std::string clean = rows_in("  500  cycles  (50.00%)\n  7  a/b/\n");
    CHECK(rows_in("500 cycles # 1.0 GHz (50.00%) 7 a/b/") == clean);
    CHECK(rows_in("  500  cycles  # 1.0 GHz  (50.00%)  <-- 2% low?\n  7  a/b/  (local)\n") ==
          clean);
    CHECK(mentions(error_of([] { rows_in("1 485 cpu/a/ 2 100 cpu/b/"); }), "one number or two"));
}

TEST_CASE("any separator of -x is read") {
    const std::string clean = rows_in("S0,4,91.25,MiB,uncore_imc/cas_count_read/,1000,100.00,,\n"
                                      "S0,4,1500,,cpu/event=0xb7,umask=1/,1000,50.00,,\n");
    for (const char* gap : {"#", "::", " | ", ", ", "<>", "SEP", "%", "&", "*", "+", "=", "/", "_",
                            "\\", "$", "\u00a7", "\t", ";;"}) {
        INFO(gap);
        CHECK(rows_in(replace_all("S0?4?91.25?MiB?uncore_imc/cas_count_read/?1000?100.00??\n"
                                  "S0?4?1500??cpu/event=0xb7,umask=1/?1000?50.00??\n",
                                  "?", gap)) == clean);
    }
}

TEST_CASE("the workload's own output costs no row and adds none") {
    MadeUpRecording setup = each_shape();
    const std::vector<std::string> lines = setup.lines();
    const std::string clean = rows_in(join(lines, "\n"));
    for (const std::string output :
         {"1234567\n", "100  iterations\n", "   131072  branches\n   1048576  loads\n",
          "3.14159 0.5\n", "step3     loss.avg\n", "0.123456789\n",
          "{\"run\": {\"n\": 1}, \"ok\": [1, 2]}\n", "Triad:  5000.1  0.02  0.01\n", "1,2,3,4\n",
          "Time: 12 ns/op\n", "Running...", "^C", "Progress: 50% ",
          "wrote 5 files to /tmp/out/\n"}) {
        std::vector<std::string> mixed = lines;
        mixed.front().insert(0, output);
        if (setup.intervals > 0) {
            mixed[lines.size() / 2].insert(0, output);
        }
        INFO(join(mixed, "\n"));
        CHECK(rows_in(join(mixed, "\n") + '\n' + output) == clean);
    }
}

} // namespace evcheck::test
