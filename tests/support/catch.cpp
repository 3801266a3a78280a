#include "support/catch.hpp"

#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "support/paths.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace evcheck::test {
namespace {

bool available(bool found, const std::string& reason) {
    if (!found && std::getenv("EVCHECK_NO_SKIPS") != nullptr) {
        FAIL(reason);
    }
    if (!found) {
        skip(reason);
    }
    return found;
}

} // namespace

void skip(const std::string& reason) {
    std::printf("SKIPPED: %s\n", reason.c_str());
}

bool has_shared() {
    return available(std::filesystem::exists(shared_path("tables")),
                     "needs the public tables in " + shared_path("tables"));
}

bool has_program(const std::string& name) {
    return available(run_process({"sh", "-c", "command -v \"$0\"", name}).status == 0,
                     "needs the program " + name);
}

bool mentions(std::string_view text, std::string_view part) {
    const bool found = contains(text, part);
    if (!found) {
        UNSCOPED_INFO("text: " << text.substr(0, 4000));
    }
    return found;
}

} // namespace evcheck::test
