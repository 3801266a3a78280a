// What perf's own grammar has, whatever the PMU.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace evcheck::commands {

enum class TermValue { number, flag, word };
enum class TermSince { v6_1, v6_12, later };

struct PerfTerm {
    std::string_view name;
    TermValue value = TermValue::number;
    bool in_stat = false;
    TermSince since = TermSince::v6_1;
};

/// Null for a term that only a PMU can have.
const PerfTerm* find_perf_term(std::string_view name);

/// The type and config of perf_event_attr.
struct NumericEvent {
    std::uint64_t type = 0;
    std::uint64_t config = 0;
};

/// "4:0xc0", or the raw code "rc0".
std::optional<NumericEvent> numeric_event(std::string_view name);

} // namespace evcheck::commands
