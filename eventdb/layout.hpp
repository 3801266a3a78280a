// Between an event's named fields and the words of perf_event_attr.
#pragma once

#include "eventdb/event_spec.hpp"
#include "eventdb/pmu.hpp"

namespace evcheck {

/// Bits 16, 17, 20 and 22 of an x86 event select: user, kernel, interrupt and enable.
inline constexpr std::uint64_t control_bits = 0x530000;

/// A value that overflows its field is cut off.
RawConfig pack(const Encoding& encoding, const Pmu& pmu);
/// Loses nothing of config and config1: bits outside every field go to `unnamed_bits`.
Encoding unpack(const RawConfig& raw, const Pmu& pmu);

/// The non-zero fields in the kernel's names, and the event even if it is zero. config1 goes by the
/// name of the event's extra register ("offcore_rsp", "ldlat", "frontend") or of the box's filters.
/// A word that the fields do not cover is given whole, as "config" or "config1".
std::vector<FieldValue> field_values(const RawConfig& raw, const Pmu& pmu, const CpuId& cpu);

/// "cpu/event=0x24,umask=0x3f/".
EventSpec perf_spec(const RawConfig& raw, const Pmu& pmu, const CpuId& cpu);
std::string perf_spelling(const RawConfig& raw, const Pmu& pmu, const CpuId& cpu);
/// "r3f24", where that says it all: on the only core PMU, without config1.
std::optional<std::string> perf_raw_spelling(const RawConfig& raw, const Pmu& pmu);

} // namespace evcheck
