// How much memory can be had without swapping or being killed. `root` holds sys/ and proc/.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace evcheck {

/// The least of what the system has available, what each control group above this process has left,
/// and what its address-space and data limits leave. Nothing if none of them can be read.
std::optional<std::uint64_t> read_memory_limit(const std::string& root);

/// A node's free memory and clean file cache.
std::optional<std::uint64_t> read_available_on_node(const std::string& root, unsigned node);

} // namespace evcheck
