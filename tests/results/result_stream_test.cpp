#include "results/result_file.hpp"
#include "results/result_stream.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {

TEST_CASE("JSON that is written piece by piece equals that of the whole tree") {
    std::vector<Result> results =
        read_results(read_text_file(source_path("tests/results/fixtures/result-format-1.json")));
    if (GENERATE(false, true)) {
        results.push_back(read_results(decode_text("perf.txt", "  7  cycles\n")).front());
    }
    std::string text;
    write_results_json(results, "judge", Json::object(),
                       [&](std::string_view part) { text += part; });
    CHECK(text == results_json_text(results, "judge"));
}

} // namespace evcheck::test
