// One socket's uncore: a file of registers, some of which count.
#pragma once

#include "description.hpp"
#include "interface.h"

#include <unordered_map>

namespace vpmu {

/// Added to an address, so that one number names any register. MSRs have no such offset.
inline constexpr std::uint64_t pci_space = std::uint64_t{1} << 32;
inline constexpr std::uint64_t mmio_space = std::uint64_t{2} << 32;

class Uncore {
public:
    Uncore(const Description& machine, const VpmuHost& host, unsigned socket);

    void add_reads(unsigned cluster, std::uint64_t lines) { new_reads_.at(cluster) += lines; }
    /// Registers in PCI and MMIO space have 32 bits, and a counter there takes two.
    void access(std::uint64_t address, std::uint64_t& value, bool write);
    std::uint64_t peek(std::uint64_t address) const;

private:
    void advance();

    const Description& machine_;
    const VpmuHost& host_;
    std::unordered_map<std::uint64_t, std::uint64_t> registers_;
    std::vector<std::uint64_t> new_reads_;
    std::uint64_t advanced_at_ns_ = 0;
};

} // namespace vpmu
