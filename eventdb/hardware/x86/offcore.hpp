// The offcore response register as a whole: its parts, and the values that cannot count.
#pragma once

#include "eventdb/extra_registers.hpp"

namespace evcheck::hardware {

/// What a value lacks, so that it counts zero.
enum class OffcoreGap { none, request, response, supplier, snoop };

struct OffcoreLayout {
    std::vector<OffcoreBit> named;
    std::uint64_t requests = 0;
    std::uint64_t any_response = 0;
    std::uint64_t suppliers = 0;
    std::uint64_t snoops = 0;
    /// Without `any_response`, a supplier and a snoop result count only together.
    bool needs_snoop = false;

    std::uint64_t dram(DramRole role) const;
    OffcoreGap gap(std::uint64_t value) const;
};

const OffcoreLayout& offcore_layout(const CpuId& cpu, std::string_view pmu);

/// The DRAM that the name of an offcore response promises, in any source's spelling.
DramRole dram_in_name(std::string_view name);

} // namespace evcheck::hardware
