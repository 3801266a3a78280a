#pragma once

#include "support/paths.hpp"

namespace evcheck::test {

/// build_path("tests/check_events").
inline std::string build_path(const std::string& relative) {
    const std::string program = program_path();
    return program.substr(0, program.rfind('/') + 1) + relative;
}

} // namespace evcheck::test
