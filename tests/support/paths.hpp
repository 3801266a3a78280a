#pragma once

#include <string>

namespace evcheck::test {

std::string program_path();
std::string source_path(const std::string& relative);
/// shared_path("tables/intel-perfmon"). Check has_shared() first.
std::string shared_path(const std::string& relative);

} // namespace evcheck::test
