#pragma once

#include "eventdb/support/text_file.hpp"

namespace evcheck {

/// Throws FileError, with the line, for JSON too deep or with too many values to hold.
void check_json_limits(const TextFile& file);

} // namespace evcheck
