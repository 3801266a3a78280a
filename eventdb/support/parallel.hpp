#pragma once

#include <cstddef>
#include <functional>

namespace evcheck {

/// Calls `work` with each index below `count`, on several threads. If some calls throw, the one
/// with the lowest index is heard, so that the message does not depend on timing.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work,
                    std::size_t most_threads = 8);

} // namespace evcheck
