#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace evcheck {

/// "4096", "0x1000", "1e9", "1.5 GB". As in coreutils, kB, MB, GB and TB are powers of 1000, while
/// KiB and a bare K, and so on, are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// "512 B", "1.5 GiB".
std::string format_size(std::uint64_t bytes);

} // namespace evcheck
