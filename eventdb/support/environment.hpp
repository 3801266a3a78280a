#pragma once

#include <shared_mutex>
#include <string_view>

namespace evcheck {

/// libpfm4 takes its settings from the environment, which iconv and simdjson read on first use,
/// perhaps in another thread. Own this to change the environment; share it to call those two.
inline std::shared_mutex environment_mutex;

/// simdjson's check, under the lock. Every text passes it before simdjson parses it.
bool is_utf8(std::string_view bytes);

} // namespace evcheck
