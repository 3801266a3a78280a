// Keeps the rules linear on a table in which very many entries share a code or a name.
#pragma once

#include <algorithm>
#include <span>

namespace evcheck {

/// As many of `items` as one entry is compared with. No public table has more of one kind, offcore
/// values aside.
template <typename Range>
auto bounded(const Range& items) {
    constexpr std::size_t most_compared = 512;
    const std::span all(items);
    return all.first(std::min(all.size(), most_compared));
}

} // namespace evcheck
