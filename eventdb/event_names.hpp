// Names across dialects: uncore prefixes, and which entries a name could mean.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <bitset>

namespace evcheck {

/// name_key(), with Intel's prefix for the box in place of another source's or of none.
std::string uncore_key(std::string_view name, const CpuId& cpu, std::string_view pmu);

/// perf's generic names in the kernel's spelling: "cpu-cycles" for "cycles".
std::string_view kernel_name(std::string_view name);

/// Tells cheaply which families of events could answer to some names in any dialect.
class NameFilter {
public:
    /// With no names, everything passes.
    explicit NameFilter(const std::vector<std::string>& names);
    static NameFilter none() {
        NameFilter filter({});
        filter.passes_all_ = false;
        return filter;
    }

    bool passes_all() const { return passes_all_; }
    /// `family` may be a whole name; what follows a '.' or ':' in it is ignored.
    bool passes(std::string_view family) const;

    /// Turns away, whatever their names, the entries whose event code has another low byte.
    void limit_codes(const std::bitset<256>& codes) { refused_codes_ = ~codes; }
    bool passes_code(std::uint64_t event) const { return !refused_codes_[event & 0xff]; }
    bool passes_all_codes() const { return refused_codes_.none(); }

private:
    std::bitset<256> refused_codes_;
    bool passes_all_ = false;
    std::vector<std::string> stems_;
};

} // namespace evcheck
