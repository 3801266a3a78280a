// The syntax of event specs, as perf and libpfm4 take them. Knows nothing of any CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

/// "umask=0x3f", or a bare word such as "edge" or an alias.
struct Term {
    std::string name;
    std::optional<std::string> value;

    bool operator==(const Term&) const = default;
};

enum class SpecForm {
    named, // "cycles:u", "l2_rqsts.miss/cmask=1/", "bdw::L2_RQSTS:MISS:c=1", "sched:sched_switch"
    raw,   // "r3f24:u"
    terms, // "cpu/event=0x24,umask=0x3f/u", "uncore_imc/cas_count_read/"
};

struct EventSpec {
    SpecForm form = SpecForm::named;
    /// terms: what stands before the slash, which perf also lets be an event's name or a wildcard.
    /// named: libpfm4's "pmu::" prefix, if any.
    std::string pmu;
    /// named: the name, with libpfm4's umasks and attributes, but without perf's modifiers.
    std::string name;
    std::uint64_t raw = 0;
    std::vector<Term> terms;
    std::string modifiers; // perf's letters: "u", "ppp"

    bool operator==(const EventSpec&) const = default;
};

/// The members of "{a,b}:u", or one event that stands alone.
struct EventGroup {
    std::vector<EventSpec> events;
    bool braced = false;
    std::string modifiers;

    bool operator==(const EventGroup&) const = default;
};

/// Throws UsageError, naming the spec and the cause.
EventSpec parse_event_spec(std::string_view text);
/// The argument of perf's -e. Throws UsageError.
std::vector<EventGroup> parse_event_list(std::string_view text);
/// "event=0x3c,edge". Throws UsageError.
std::vector<Term> parse_terms(std::string_view text);

/// Parses back to an equal value.
std::string to_string(const EventSpec& spec);
std::string to_string(const EventGroup& group);

} // namespace evcheck
