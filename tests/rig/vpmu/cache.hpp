#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace vpmu {

/// Direct-mapped, of lines or of pages.
class Cache {
public:
    /// A power of two.
    explicit Cache(std::size_t entries) : blocks_(entries) {}

    /// The block is in the cache afterwards.
    bool misses(std::uint64_t block) {
        return std::exchange(blocks_[block & (blocks_.size() - 1)], block) != block;
    }

private:
    std::vector<std::uint64_t> blocks_;
};

} // namespace vpmu
