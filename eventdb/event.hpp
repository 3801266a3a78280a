// The one event type that every loader yields.
#pragma once

#include "eventdb/support/error.hpp"

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

struct Table;

enum class Source { libpfm, intel, perf, likwid, xml, sysfs, papi, arm };

/// The name that --source and JSON use.
std::string_view to_string(Source source);
std::optional<Source> parse_source(std::string_view name);

/// The three words of perf_event_attr, without the privilege, interrupt and enable bits.
struct RawConfig {
    std::uint64_t config = 0;
    std::uint64_t config1 = 0;
    std::uint64_t config2 = 0;

    auto operator<=>(const RawConfig&) const = default;
};

/// A value for one of a PMU's format fields.
struct FieldValue {
    std::string name;
    std::uint64_t value = 0;

    auto operator<=>(const FieldValue&) const = default;
};

/// An entry's fields as its table gives them. They are wide, so that a value which overflows the
/// hardware's field is kept.
struct Encoding {
    std::uint64_t event = 0; // Intel's ExtSel is bit 8; on Arm and POWER, the whole code
    std::uint64_t umask = 0;
    std::uint64_t umask_ext = 0; // what lies above the low eight bits of the kernel's umask
    std::uint64_t cmask = 0;     // the threshold, on an uncore PMU too
    bool edge = false;
    bool invert = false;
    bool any_thread = false;
    bool equal = false;
    std::uint64_t port_mask = 0;
    std::uint64_t fc_mask = 0;
    std::uint64_t extra = 0;        // the extra MSR or the box's filter register: config1
    std::vector<FieldValue> others; // further kernel format fields, such as rdwrmask
    std::uint64_t unnamed_bits = 0; // config bits that no field of the PMU covers

    auto operator<=>(const Encoding&) const = default;
};

enum class CounterKind { unknown, general, fixed, free_running };

struct Counters {
    CounterKind kind = CounterKind::unknown;
    std::uint64_t mask = 0; // bit N: counter N, in the table's own numbering; 0: not stated
    std::uint64_t mask_without_smt = 0;
    std::uint64_t pebs_mask = 0;

    bool operator==(const Counters&) const = default;
};

enum class Pebs { unknown, no, yes, only };

/// What libpfm4 lists for an entry, beside what it really encodes.
struct LibpfmEntry {
    std::uint64_t listed_event = 0;
    std::optional<std::uint64_t> listed_umask; // may include modifier bits or an MSR value
    std::string request;                       // the string that was encoded, with the PMU's name
    std::vector<std::string> companions;       // other umasks in it, needed or added by default
    std::vector<std::uint64_t> codes;          // as check_events prints them
    bool is_default = false;
};

struct Event {
    const Table* table = nullptr;
    unsigned line = 0;

    std::string name;   // as its source spells it: "L2_RQSTS:MISS"
    std::string family; // the part that siblings share: "L2_RQSTS"
    std::string key;    // name_key() of the name, with an uncore box's prefix where it lacks one
    std::string pmu;    // the kernel's name, without a box number: "cpu", "uncore_imc"
    std::string description;
    std::string long_description; // empty where it adds nothing

    Encoding encoding;
    /// What selects the event in perf_event_attr. Differs from `encoding` for a fixed counter's
    /// placeholder code.
    RawConfig raw;
    /// False where `raw` is not the whole truth: perf_event_open cannot select the entry (LIKWID's
    /// energy counters), or it has settings whose place in the registers is not known.
    bool encodable = true;

    std::vector<std::uint64_t> other_events; // further codes of a two-valued entry
    std::vector<std::uint64_t> other_umasks;
    std::vector<std::uint64_t> msr_indexes;
    std::string filter; // a filter register that the table names, for the user to fill

    Counters counters;
    Pebs pebs = Pebs::unknown;
    bool taken_alone = false;
    bool marked_offcore = false;
    bool deprecated = false;
    bool experimental = false;
    std::string errata;
    std::string alias_of; // the entry that the table declares it equal to
    std::optional<LibpfmEntry> libpfm;

    Source source() const;
    /// For libpfm4, the library's file and no line.
    Location location() const;
    bool is_core() const;
};

/// Whether a kernel PMU name is that of a core: "cpu", "cpu_atom", "armv8_pmuv3_0".
bool is_core_pmu(std::string_view pmu);

/// A name without its dialect: upper case, with '_' for every separator. "l2_rqsts.miss" and
/// "L2_RQSTS:MISS" give "L2_RQSTS_MISS". "OCR.A.B", "OFFCORE_RESPONSE_0.A.B" and
/// "OFFCORE_RESPONSE:request=A:response=B" give "OFFCORE_RESPONSE_A_B".
std::string name_key(std::string_view name);

} // namespace evcheck
