// Results of the first release, on which it gave a wrong verdict.
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {

TEST_CASE("counts that have an ordinary explanation neither refute nor bear out a table") {
    if (!has_shared()) {
        return;
    }
    const auto [file, why] = GENERATE(
        table<std::string, std::string>({{"hbm-cache.json", "HBM"},
                                         {"llc-prefetch.json", "prefetched"},
                                         {"l3-miss-is-all-loads.json", "counts all loads"}}));
    const ProcessResult judged =
        run_evcheck({"judge", "--json", shared_path("cases/results/" + file)});
    CHECK(judged.status != 1);
    const nlohmann::json check = nlohmann::json::parse(judged.out)["checks"].back();
    CHECK(check["verdict"] == "inconclusive");
    CHECK(mentions(check["reason"].get<std::string>(), why));
}

} // namespace evcheck::test
