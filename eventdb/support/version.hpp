#pragma once

#include <string_view>

namespace evcheck {

std::string_view evcheck_version();

} // namespace evcheck
