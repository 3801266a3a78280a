// However a recording is mistreated, correct counters never fail and faulty ones never pass.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_stat.hpp"
#include "experiments/judge/recording.hpp"
#include "made_up_recording.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

namespace evcheck::test {
namespace {

using Lines = std::vector<std::string>;

/// EVCHECK_PROPERTY_ROUNDS asks for a longer search.
unsigned property_rounds() {
    const char* wanted = std::getenv("EVCHECK_PROPERTY_ROUNDS");
    return wanted != nullptr ? static_cast<unsigned>(parse_number(wanted).value()) : 1500;
}

class Mistreater {
public:
    explicit Mistreater(unsigned seed) : random_(seed) {}

    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

    MadeUpRecording any_recording(double core_factor) {
        return {below(2) == 0 ? 2U : 4U,
                static_cast<Summing>(below(6)),
                static_cast<Layout>(below(3)),
                static_cast<Placement>(below(5)),
                below(3) == 0 ? 3U : 0U,
                below(3) == 0,
                core_factor};
    }

    Lines mistreated(Lines lines) {
        for (unsigned edits = 1 + below(3); edits > 0 && !lines.empty(); --edits) {
            constexpr std::array ways{&Mistreater::drop,   &Mistreater::filter,
                                      &Mistreater::cut,    &Mistreater::duplicate,
                                      &Mistreater::prefix, &Mistreater::shorten};
            (this->*ways.at(below(ways.size())))(lines);
        }
        return lines;
    }

private:
    void drop(Lines& lines) {
        const unsigned odds = 2 + below(lines.size());
        std::erase_if(lines, [&](const std::string&) { return below(odds) == 0; });
    }

    /// As grep or grep -v, for a word of some line.
    void filter(Lines& lines) {
        const std::string line = lines[below(lines.size())];
        const std::vector<std::string_view> parts = words(line, " ,/=-");
        const std::string_view word = parts.empty() ? "" : parts[below(parts.size())];
        const bool keeps = below(3) == 0;
        std::erase_if(lines,
                      [&](const std::string& other) { return contains(other, word) != keeps; });
    }

    /// As head or tail.
    void cut(Lines& lines) {
        const auto at = lines.begin() + below(lines.size());
        const bool keeps_head = below(2) == 0;
        lines.erase(keeps_head ? at : lines.begin(), keeps_head ? lines.end() : at);
    }

    void duplicate(Lines& lines) {
        const unsigned first = below(lines.size());
        const unsigned count = below(2) == 0 ? 1 : 1 + below(lines.size() - first);
        const Lines copy(lines.begin() + first, lines.begin() + first + count);
        lines.insert(lines.begin() + below(lines.size() + 1), copy.begin(), copy.end());
    }

    void prefix(Lines& lines) {
        constexpr std::array prefixes{"^C", "0: ",      "node7: ",     "2026-03-01T12:00:00.1Z ",
                                      "> ", "[3] ",     "Running... ", "[1,0]<stderr>:",
                                      "# ", "step 12 ", "50% ",        "web_1  | "};
        const char* text = prefixes.at(below(prefixes.size()));
        const unsigned odds = below(2) == 0 ? 1 : 1 + below(lines.size());
        for (std::string& line : lines) {
            line.insert(0, below(odds) == 0 ? text : "");
        }
    }

    /// One line, or as cut -c all.
    void shorten(Lines& lines) {
        std::string& one = lines[below(lines.size())];
        const unsigned width = below(one.size() + 1);
        one.resize(width);
        if (below(3) == 0) {
            for (std::string& line : lines) {
                line.resize(std::min<std::size_t>(line.size(), width));
            }
        }
    }

    std::mt19937 random_;
};

class Court {
public:
    explicit Court(const std::string& cpu_name)
        : cpu_(select_cpus(cpu_name).front()), database_(load_database({.cpus = {cpu_}})),
          recipes_(load_recipes({})), judge_({database_, find_recipe(recipes_, cpu_), cpu_}) {}

    /// Whether some check has the verdict. A file that is refused has none.
    bool finds(Verdict verdict, const Lines& lines, const std::vector<ExpectedReads>& expected = {},
               bool is_whole_machine = false) const {
        std::vector<Result> results;
        if (!error_of([&] {
                 results = import_perf_stat(decode_text("perf.txt", join(lines, "\n")));
             }).empty()) {
            return false;
        }
        return std::ranges::any_of(results, [&](Result& result) {
            result.expected_reads = expected;
            result.is_whole_machine = is_whole_machine;
            judge_.judge(result);
            return std::ranges::any_of(result.checks, [&](const Check& check) {
                return check.verdict == verdict &&
                       (check.experiment == Experiment::expected_traffic) != expected.empty();
            });
        });
    }

private:
    CpuId cpu_;
    Database database_;
    std::vector<Recipe> recipes_;
    RecordingJudge judge_;
};

Lines shipped_lines(const std::string& name) {
    const std::string text = read_file(source_path("results/recordings/" + name + ".txt"));
    const std::vector<std::string_view> lines = words(text, "\n");
    return {lines.begin(), lines.end()};
}

/// What the whole machine's memory delivered, times the factor.
std::vector<ExpectedReads> reads_of(const MadeUpRecording& setup, double factor) {
    const bool one_works =
        setup.placement == Placement::local || setup.placement == Placement::remote;
    const double bytes =
        factor * 64 * 2e8 * (one_works ? 1 : setup.sockets) * std::max(setup.intervals, 1U);
    return {{std::nullopt, {bytes, bytes}}};
}

} // namespace

TEST_CASE("untouched recordings pass, and fail if they are faulty and known to be whole") {
    const Court court("broadwell-ep");
    for (unsigned seed = 0; seed < property_rounds() / 10; ++seed) {
        MadeUpRecording setup = Mistreater(seed).any_recording(1);
        INFO("seed " << seed << '\n' << join(setup.lines(), "\n"));
        REQUIRE(court.finds(Verdict::pass, setup.lines()));
        REQUIRE(court.finds(Verdict::pass, setup.lines(), reads_of(setup, 1)));
        REQUIRE(court.finds(Verdict::fail, setup.lines(), reads_of(setup, 2), true));
        for (const double factor : {0.0, 0.5, 2.0}) {
            setup.core_factor = factor;
            const bool speaks_for_itself = setup.summing == Summing::machine &&
                                           setup.layout == Layout::text && setup.intervals == 0;
            REQUIRE(court.finds(Verdict::fail, setup.lines(), {}, !speaks_for_itself));
        }
    }
}

TEST_CASE("a mistreated healthy recording never fails") {
    const Court court("broadwell-ep");
    unsigned passes = 0;
    for (unsigned seed = 0; seed < property_rounds(); ++seed) {
        Mistreater mistreater(seed);
        const MadeUpRecording setup = mistreater.any_recording(1);
        const Lines lines = mistreater.mistreated(setup.lines());
        INFO("seed " << seed << '\n' << join(lines, "\n"));
        CHECK_FALSE(court.finds(Verdict::fail, lines));
        CHECK_FALSE(court.finds(Verdict::fail, lines, reads_of(setup, 1)));
        passes += court.finds(Verdict::pass, lines) ? 1 : 0;
    }
    CHECK(passes > property_rounds() / 5);
}

TEST_CASE("a mistreated faulty recording never passes") {
    // A count that is too high by just the share of the removed rows looks like a smaller healthy
    // machine's; 1.2 and 5 are no such share here.
    constexpr std::array factors{0.0, 0.25, 0.5, 0.75, 1.2, 5.0};
    const Court court("broadwell-ep");
    unsigned failures = 0;
    for (unsigned seed = 0; seed < property_rounds(); ++seed) {
        Mistreater mistreater(seed);
        const MadeUpRecording setup = mistreater.any_recording(factors.at(seed % factors.size()));
        const Lines lines = mistreater.mistreated(setup.lines());
        INFO("seed " << seed << ", factor " << setup.core_factor << '\n' << join(lines, "\n"));
        CHECK_FALSE(court.finds(Verdict::pass, lines));
        CHECK_FALSE(court.finds(Verdict::pass, lines, reads_of(setup, 2)));
        failures += court.finds(Verdict::fail, lines) ? 1 : 0;
    }
    CHECK(failures > property_rounds() / 50);
}

TEST_CASE("a mistreated Westmere-EX recording never gets the opposite verdict") {
    const auto [name, wrong] =
        GENERATE(table<std::string, Verdict>({{"local-bit14", Verdict::fail},
                                              {"remote-bit13", Verdict::fail},
                                              {"local-bit12", Verdict::pass}}));
    const Court court("westmere-ex");
    const Lines whole = shipped_lines(name);
    for (unsigned seed = 0; seed < property_rounds(); ++seed) {
        const Lines lines = Mistreater(seed).mistreated(whole);
        INFO("seed " << seed << '\n' << join(lines, "\n"));
        CHECK_FALSE(court.finds(wrong, lines));
    }
}

} // namespace evcheck::test
