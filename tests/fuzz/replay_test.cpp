// The seeds, and every input that ever crashed a parser.
#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <algorithm>
#include <filesystem>

using namespace evcheck::test;

TEST_CASE("every folder of seeds has a target") {
    for (const auto& folder :
         std::filesystem::directory_iterator(source_path("tests/fuzz/corpus"))) {
        const std::string name = folder.path().filename();
        CAPTURE(name);
        CHECK(std::ranges::count(fuzz_targets(), name, &FuzzTarget::name) == 1);
    }
}

TEST_CASE("seeds are accepted, and former crashes are accepted or refused") {
    for (const FuzzTarget& target : fuzz_targets()) {
        const std::string folder = source_path("tests/fuzz/corpus/").append(target.name);
        for (const auto& file : std::filesystem::directory_iterator(folder)) {
            CAPTURE(file.path().string());
            bool accepted = false;
            CHECK_NOTHROW(accepted = target.accepts(read_file(file.path())));
            CHECK((accepted || !file.path().filename().string().starts_with("seed")));
        }
    }
}
