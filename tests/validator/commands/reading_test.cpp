#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "validator/commands/counter_fit.hpp"
#include "validator/commands/perf_command.hpp"

#include <algorithm>
#include <bit>
#include <random>

namespace evcheck::test {

using namespace commands;

namespace {

std::size_t count_events(const PerfCommand& command) {
    std::size_t events = 0;
    for (const PerfOption& option : command.options) {
        for (const EventGroup& group : option.groups) {
            events += group.events.size();
        }
    }
    return events;
}

/// Hall's theorem: all fit unless some subset has fewer counters than members.
bool fits_by_brute_force(const std::vector<Demand>& demands) {
    for (unsigned subset = 1; subset < 1U << demands.size(); ++subset) {
        std::uint64_t counters = 0;
        for (std::size_t at = 0; at < demands.size(); ++at) {
            counters |= (subset >> at & 1) != 0 ? demands[at].counters : 0;
        }
        if (std::popcount(counters) < std::popcount(subset)) {
            return false;
        }
    }
    return true;
}

} // namespace

TEST_CASE("perf finds as many events on a line as explain does", "[explain]") {
    if (!has_program("perf")) {
        return;
    }
    // Tool events need no permission to count.
    for (const char* arguments :
         {"-e user_time true", "-euser_time,system_time true -e duration_time",
          "--event=user_time --event system_time --eve duration_time true",
          "-ie user_time -D 0 -- true -e x",
          "--pre true --no-big-num -ieuser_time true --event=x"}) {
        std::vector<std::string> line{"perf", "stat", "-x", ";"};
        for (const std::string_view word : words(arguments)) {
            line.emplace_back(word);
        }
        const ProcessResult real = run_process(line);
        INFO(arguments << "\n" << real.err);
        if (mentions(real.err, "perf_event_paranoid")) {
            skip("perf may not count here");
            return;
        }
        const auto rows = std::ranges::count_if(
            split(real.err, '\n'), [](std::string_view row) { return contains(row, "_time"); });
        CHECK(count_events(parse_perf_command(line)) == static_cast<std::size_t>(rows));
    }
}

TEST_CASE("a pasted line is given back as it was written", "[explain]") {
    for (const std::string line :
         {"cd /tmp && FOO='a b' perf stat -p $(pidof -s app) -e cycles 2>&1 | tail",
          R"(perf record -o "my file" --call-graph=dwarf -z3 -e '{a,b}:S' -- sh -c 'x | y')",
          "perf stat record -e cycles ls"}) {
        CHECK(to_string(parse_perf_command({line})) == line);
    }
    CHECK(to_string(parse_perf_command({"$ perf stat \\\n -e {a,b} ls"})) ==
          "perf stat -e '{a,b}' ls");
    CHECK(to_string(parse_perf_command({"perf", "top", "-e", "a", "-s", "x y"})) ==
          "perf top -e a -s 'x y'");
}

TEST_CASE("an option's value is not taken for the workload", "[explain]") {
    const PerfCommand record = parse_perf_command({"perf record -d -c 9 -I -e a ls"});
    CHECK(record.workload.size() == 1);
    const PerfCommand top = parse_perf_command({"perf top -d 5 -e a"});
    CHECK(top.value("delay") == "5");
    CHECK(count_events(top) == 1);
}

TEST_CASE("a line that cannot be read names the cause", "[explain]") {
    const auto error = [](const std::string& line) {
        return error_of([&] { parse_perf_command({line}); });
    };
    CHECK(mentions(error("perf stat -e"), "-e needs a value"));
    CHECK(mentions(error("perf stat -e 'cycles ls"), "closing '"));
    CHECK(mentions(error("perf stat -e {cycles ls"), "closing '}'"));
    CHECK(mentions(error("perf report -i x"), "'perf stat'"));
    CHECK(mentions(error_of([] { parse_perf_command({}); }), "nothing to explain"));
}

TEST_CASE("the matching of events to counters agrees with brute force", "[explain]") {
    std::mt19937 random(5);
    for (int trial = 0; trial < 2000; ++trial) {
        std::vector<Demand> demands(1 + random() % 7);
        for (Demand& demand : demands) {
            const auto dense = random();
            demand.counters = (dense & random() & 0x3f) | 1U << random() % 6;
        }
        const auto shortage = find_shortage(demands);
        REQUIRE(!shortage == fits_by_brute_force(demands));
        if (shortage) {
            REQUIRE(shortage->demands.size() >
                    static_cast<std::size_t>(std::popcount(shortage->counters)));
        }
    }
}

} // namespace evcheck::test
