// Kills and closed pipes must not cost what was measured or what was asked for as a file.
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <set>

namespace evcheck::test {
namespace {

std::set<std::string> names_in(const std::string& folder) {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        names.insert(entry.path().filename());
    }
    return names;
}

/// Runs a script with evcheck as $0, the folder as $1, and on descriptor 4 a pipe that nobody
/// reads.
ProcessResult with_closed_pipe(const std::string& script, const TempDir& folder) {
    return run_process({"timeout", "120", "sh", "-c",
                        R"(mkfifo "$1/pipe"; exec 3<>"$1/pipe" 4>"$1/pipe" 3<&-; )" + script,
                        program_path(), folder.path()});
}

nlohmann::json only_result_in(const std::string& folder) {
    const std::set<std::string> names = names_in(folder);
    REQUIRE(names.size() == 1);
    return nlohmann::json::parse(read_file(folder + '/' + *names.begin()));
}

} // namespace

TEST_CASE("a killed run keeps the verdicts of the experiments that it finished") {
    const TempDir folder;
    const ProcessResult run = with_closed_pipe(
        R"("$0" run --only page-faults,breakpoint,placement --repeats 50 --out "$1/out" 2>"$1/log" &
until grep -qs '^.2/' "$1/log"; do sleep 0.01; done; kill -KILL $!; wait)",
        folder);
    REQUIRE(run.status == 0);
    const nlohmann::json result = only_result_in(folder.path("out"));
    if (mentions(result["checks"][0]["reason"].get<std::string>(), "perf_event")) {
        skip("counting is not permitted");
        return;
    }
    CHECK(result["interrupted"] == true);
    CHECK(result["checks"][0]["verdict"] == "pass");
    CHECK(result["counts"].size() >= 50);
}

TEST_CASE("a closed pipe does not cut a run short") {
    const TempDir folder;
    CHECK(
        with_closed_pipe(R"("$0" run --only page-faults --out "$1/out" >&4 2>&4)", folder).status ==
        3);
    CHECK_FALSE(only_result_in(folder.path("out")).contains("interrupted"));
}

TEST_CASE("report writes all its files whatever becomes of its standard output") {
    const auto [output, status] = GENERATE(table<std::string, int>({{"&4", 1}, {"/dev/full", 2}}));
    const TempDir folder;
    folder.write("judged.json", run_evcheck({"judge", "--json", "--cpu", "westmere-ex",
                                             source_path("results/recordings/local-bit12.txt")})
                                    .out);
    const std::string report =
        R"("$0" report "$1/judged.json" --strict --format html,junit,md --out "$1/out" >)";
    CHECK(with_closed_pipe(report + output, folder).status == status);
    CHECK(names_in(folder.path("out")) ==
          std::set<std::string>{"junit.xml", "report.html", "report.md"});
}

} // namespace evcheck::test
