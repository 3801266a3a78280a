#pragma once

#include <string>
#include <vector>

namespace evcheck::cli {

/// The arguments, with "-" replaced by the lines of standard input, which also stands in for no
/// arguments unless it is a terminal. Throws UsageError if that leaves nothing to look up.
std::vector<std::string> gather_queries(const std::vector<std::string>& arguments,
                                        std::string_view command);

} // namespace evcheck::cli
