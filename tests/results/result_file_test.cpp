#include "eventdb/support/text.hpp"
#include "experiments/judge/judge.hpp"
#include "results/result_file.hpp"
#include "results/result_text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <algorithm>
#include <random>

namespace evcheck::test {
namespace {

/// Of the simulated Westmere-EX of tests/experiments, cut down to two sockets. Never regenerate it:
/// every later version must open it as it is.
std::string format_1_text() {
    return read_file(source_path("tests/results/fixtures/result-format-1.json"));
}

Result read_one(const std::string& text) {
    return read_results(decode_text("result.json", text)).at(0);
}

} // namespace

TEST_CASE("a result of format 1 opens, and gets the verdicts that it was saved with") {
    const Result saved = read_one(format_1_text());
    CHECK(saved.identity.host == "simulated");
    Result judged = saved;
    judge_trials(judged);
    REQUIRE(judged.checks.size() == saved.checks.size());
    for (std::size_t index = 0; index < saved.checks.size(); ++index) {
        CHECK(judged.checks[index].verdict == saved.checks[index].verdict);
        CHECK(judged.checks[index].sources() == saved.checks[index].sources());
        CHECK(judged.checks[index].ratio.value_or(0) ==
              Approx(saved.checks[index].ratio.value_or(0)));
    }
    CHECK(outcome_of({judged}) == Outcome::failed);
}

TEST_CASE("a saved result is judged from its counts, not from its checks") {
    Result result = read_one(replace_all(format_1_text(), "\"fail\"", "\"pass\""));
    for (Count& count : result.counts) {
        count.value = *count.value * (contains(count.event, "0x20ff") ? 2 : 1);
    }
    judge_trials(result);
    for (const Check& check : result.checks) {
        if (check.experiment == Experiment::offcore_uncore) {
            CHECK((check.verdict == Verdict::pass) == (check.raw->config1 == 0x40ff));
        }
    }
}

TEST_CASE("saving and loading loses nothing, and never overwrites another result") {
    const TempDir folder;
    Result result = read_one(format_1_text());
    std::mt19937_64 random(1);
    for (Count& count : result.counts) {
        count.value = static_cast<double>(random() >> 20U) / (random() % 2 == 0 ? 1 : 7);
    }
    judge_trials(result);
    Result second = result;
    save_new_result(result, folder.path());
    save_new_result(second, folder.path());
    CHECK(result.file != second.file);
    CHECK(read_results(read_text_file(result.file)).at(0) == result);
}

TEST_CASE("a damaged or newer result is refused with the place") {
    const std::string text = format_1_text();
    const auto refusal = [&](std::string_view from, std::string_view to) {
        return error_of([&] { read_one(replace_all(text, from, to)); });
    };
    CHECK(mentions(refusal("\"format\": 1", "\"format\": 2"), "has format 2"));
    CHECK(mentions(refusal("\"run\": 0", "\"run\": 9999"),
                   "counts[0] names a run that the file lacks"));
    CHECK(mentions(refusal("\"run\": 0", "\"run\": -1"), "counts[0].run should be a whole number"));
    CHECK(mentions(refusal("\"0x10ff\"", "\"ten\""), ".config1 should be a string such as"));
    CHECK(
        mentions(refusal("\"seconds\"", "\"s\""), "runs[0] should be an object with \"seconds\""));
    CHECK(mentions(error_of([&] { read_one(text.substr(0, text.size() / 2)); }), "malformed JSON"));
    CHECK(mentions(error_of([] { read_one(R"({"format": 1, "findings": []})"); }), "not a result"));
}

TEST_CASE("the text of a result fits 80 columns, and names the tolerance and the refuted table") {
    const std::string text = result_text(read_one(format_1_text()), {}, false);
    for (const std::string_view line : split(text, '\n')) {
        INFO(line);
        CHECK(line.size() <= 80);
    }
    CHECK(mentions(text, "tolerance 5%"));
    CHECK(mentions(text, "libpfm's"));
    CHECK(mentions(text, "LOCAL_DRAM_AND_REMOTE_CACHE_HIT"));
}

} // namespace evcheck::test
