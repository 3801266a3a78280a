// What PAPI, LIKWID and Intel's tools write around and after an event's name.
#pragma once

#include "eventdb/pmu.hpp"

namespace evcheck {

/// The name without PAPI's component, and a generic event in perf's usual spelling:
/// "L1-dcache-load-misses:u" for "perf_event:::perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS:u".
std::string plain_event_name(std::string_view name);

/// The kernel's name for an event of libpfm4's table ix86arch; empty if there is none.
std::string_view architectural_event(std::string_view name);

/// LIKWID puts the counter after the name: "L2_RQSTS_MISS:PMC0", "CAS_COUNT_RD:MBOX0C0".
bool is_likwid_counter_name(std::string_view word);

/// The kernel's PMU behind one of LIKWID's programmable counters; empty if it is not known.
std::string_view pmu_of_likwid_counter(const CpuId& cpu, std::string_view counter);

/// LIKWID's name for an event that is given by its numbers.
inline constexpr std::string_view likwid_generic_event = "GENERIC_EVENT";

/// The options that set a field outright: "UMASK=0x3f", "MATCH0=0x1", "ocr_msr_val=0x10001".
class FieldOptions {
public:
    /// Returns false for a word that is no such option.
    bool add(std::string_view word);
    bool empty() const { return values_.empty(); }
    /// Nothing if the PMU has no place for one of them.
    std::optional<RawConfig> applied(RawConfig raw, const Pmu& pmu, const CpuId& cpu) const;

private:
    std::vector<FieldValue> values_;
};

} // namespace evcheck
