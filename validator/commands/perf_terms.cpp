// Source: util/parse-events.l and config_term_avail() in tools/perf, Linux 6.1 and 6.12.
#include "validator/commands/perf_terms.hpp"

#include "eventdb/support/text.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {

const PerfTerm* find_perf_term(std::string_view name) {
    using enum TermValue;
    static constexpr auto terms = std::to_array<PerfTerm>({
        {"config", number, true},
        {"config1", number, true},
        {"config2", number, true},
        {"config3", number, true, TermSince::v6_12},
        {"name", word, true},
        {"metric-id", word, true},
        {"period", number, true},
        {"percore", flag, true},
        {"freq"},
        {"time", flag},
        {"branch_type", word},
        {"call-graph", word},
        {"stack-size"},
        {"max-stack"},
        {"nr"},
        {"inherit"},
        {"no-inherit"},
        {"overwrite"},
        {"no-overwrite"},
        {"aux-output"},
        {"aux-sample-size"},
        {"aux-action", word, false, TermSince::later},
        {"cpu", number, true, TermSince::later},
    });
    const auto* found = std::ranges::find(terms, name, &PerfTerm::name);
    return found == terms.end() ? nullptr : found;
}

std::optional<NumericEvent> numeric_event(std::string_view name) {
    if (const auto code = name.starts_with('r') ? parse_hex(name.substr(1)) : std::nullopt) {
        return NumericEvent{PERF_TYPE_RAW, *code};
    }
    const std::vector<std::string_view> sides = split(name, ':');
    const auto type = parse_number(sides.front());
    const auto config = parse_number(sides.back());
    return sides.size() == 2 && type && config ? std::optional(NumericEvent{*type, *config})
                                               : std::nullopt;
}

} // namespace evcheck::commands
