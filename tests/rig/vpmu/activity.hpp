// The work that one CPU has done, by privilege level.
#pragma once

#include "cache.hpp"
#include "description.hpp"
#include "interface.h"

namespace vpmu {

enum class Mode { kernel, user };

class Amounts {
public:
    std::uint64_t& of(Mode mode, Work work) {
        return values_[static_cast<std::size_t>(mode)][static_cast<std::size_t>(work)];
    }
    std::uint64_t of(Mode mode, Work work) const {
        return values_[static_cast<std::size_t>(mode)][static_cast<std::size_t>(work)];
    }

private:
    std::array<std::array<std::uint64_t, kinds_of_work>, 2> values_{};
};

class Activity {
public:
    Activity(const Description& machine, const VpmuHost& host, int cpu);

    /// Loads in user mode go through three caches of lines.
    void load(std::uint64_t address);
    /// A page that misses a small cache of pages is read from its node. Returns how many lines.
    std::uint64_t touch_page(std::uint64_t physical_address, Mode mode);
    /// What has been done since the last call.
    Amounts take();

private:
    const Description& machine_;
    const VpmuHost& host_;
    int cpu_;
    std::array<Cache, 3> line_caches_;
    Cache page_cache_;
    Amounts new_;
    Amounts tallied_;
};

} // namespace vpmu
