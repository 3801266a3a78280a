#include "support/paths.hpp"

namespace evcheck::test {

std::string program_path() {
    return EVCHECK_PROGRAM;
}

std::string source_path(const std::string& relative) {
    return EVCHECK_SOURCE_DIR "/" + relative;
}

std::string shared_path(const std::string& relative) {
    return EVCHECK_SHARED_DIR "/" + relative;
}

} // namespace evcheck::test
