#pragma once

#include <string>

namespace evcheck::cli {

/// evcheck(1) in roff: data/evcheck.1.in, with the commands as they declare themselves.
std::string manual_page();

} // namespace evcheck::cli
