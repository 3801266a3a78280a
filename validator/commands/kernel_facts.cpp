#include "validator/commands/kernel_facts.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/event.hpp"
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {
namespace {

std::vector<DataRow> read_rows(std::string_view file) {
    return parse_data_rows(validator_data::text(fmt::format("commands/{}.txt", file)));
}

bool selects(std::string_view cpus, const Unit& unit) {
    return applies_to(cpus, unit.cpu, is_core_pmu(unit.pmu) ? unit.pmu : "cpu");
}

/// For rows whose CPUs stand in `column` and whose PMUs follow.
bool covers(const DataRow& row, std::size_t column, const Unit& unit) {
    const std::string_view pmu = is_core_pmu(unit.pmu) ? "cpu" : std::string_view(unit.pmu);
    return std::ranges::count(row.list(column + 1), pmu) != 0 && selects(row.text(column), unit);
}

bool code_matches(std::string_view code, std::uint64_t config) {
    if (code == "any") {
        return true;
    }
    if (code.size() == 4) {
        return parse_hex(code) == (config & select_bits::code);
    }
    if (code.size() == 8) {
        return parse_hex(code) == config;
    }
    const std::uint64_t event = config & select_bits::event;
    return parse_hex(code.substr(0, 2)) <= event &&
           event <= parse_hex(code.substr(code.size() - 2));
}

bool lists(const DataRow& row, std::size_t column, std::uint64_t config) {
    return std::ranges::any_of(row.list(column),
                               [&](std::string_view code) { return code_matches(code, config); });
}

std::uint64_t counter_mask(std::string_view list) {
    const std::vector<unsigned> counters = parse_number_list(list).value();
    std::uint64_t mask = 0;
    for (const unsigned counter : counters) {
        mask |= std::uint64_t{1} << counter;
    }
    return mask;
}

/// The first of each row's spellings is the usual one (tools/perf/util/parse-events.l).
template <std::size_t Count>
std::string_view take_part(std::string_view& name,
                           const std::array<std::string_view, Count>& rows) {
    std::string_view usual;
    std::size_t longest = 0;
    for (const std::string_view row : rows) {
        const std::vector<std::string_view> spellings = words(row);
        for (const std::string_view spelling : spellings) {
            if (spelling.size() > longest && name.starts_with(spelling) &&
                (name.size() == spelling.size() || name[spelling.size()] == '-')) {
                usual = spellings.front();
                longest = spelling.size();
            }
        }
    }
    if (longest != 0) {
        name.remove_prefix(std::min(name.size(), longest + 1));
    }
    return usual;
}

const OtherName* find_other(std::string_view name, bool pmu) {
    const auto found = std::ranges::find_if(other_names(), [&](const OtherName& other) {
        return (other.kind >= OtherKind::package_pmu) == pmu && glob_matches(other.name, name);
    });
    return found == other_names().end() ? nullptr : &*found;
}

} // namespace

std::optional<std::uint64_t> trait(const Unit& unit, Trait which) {
    constexpr std::array<std::string_view, 17> names{
        "any-thread-refused",  "dropped-bits",        "precise-cycles-alias",
        "pebs-on-all-events",  "level-3-counters",    "load-helper",
        "topdown-metrics",     "paired-event",        "no-frontend-stalls",
        "no-backend-stalls",   "offcore-snoop-bits",  "offcore-high-requests",
        "offcore-all-reads",   "offcore-l3-prefetch", "shared-filter",
        "shared-filter-event", "undescribed-pmu"};
    static const std::vector<DataRow> rows = read_rows("traits");
    for (const DataRow& row : rows) {
        if (row.text(0) == names.at(static_cast<std::size_t>(which)) && covers(row, 1, unit)) {
            return row.number(3);
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> allowed_counters(const Unit& unit, std::uint64_t config) {
    static const std::vector<DataRow> rows = read_rows("counters");
    for (const DataRow& row : rows) {
        if (covers(row, 0, unit) && lists(row, 2, config)) {
            return counter_mask(row.text(3));
        }
    }
    return std::nullopt;
}

std::optional<unsigned> fixed_counter(const Unit& unit, std::uint64_t config) {
    static const std::vector<DataRow> rows = read_rows("fixed_counters");
    const std::uint64_t compared =
        config & (select_bits::code | select_bits::threshold | select_bits::transaction);
    for (const DataRow& row : rows) {
        if (is_core_pmu(unit.pmu) && row.number(1) == compared && selects(row.text(0), unit)) {
            return static_cast<unsigned>(row.number(2));
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> precise_counters(const Unit& unit, std::uint64_t config) {
    static const std::vector<DataRow> rows = read_rows("precise");
    const std::uint64_t flags =
        config & (select_bits::threshold | select_bits::any_thread | select_bits::transaction);
    const std::uint64_t compared = flags | (config & select_bits::code);
    std::optional<std::uint64_t> counters;
    for (const DataRow& row : rows) {
        if (!selects(row.text(0), unit)) {
            continue;
        }
        counters = 0;
        for (const std::string_view code : row.list(1)) {
            const bool flags_pass = flags == 0 || code.size() == 8 || row.text(3) == "flags";
            if (flags_pass && code_matches(code, compared)) {
                return counter_mask(row.text(2));
            }
        }
    }
    return counters;
}

std::string_view remark(const Unit& unit, RemarkKind kind, std::uint64_t code) {
    constexpr std::array<std::string_view, 3> names{"errata", "workaround", "counter-1"};
    static const std::vector<DataRow> rows = read_rows("remarks");
    for (const DataRow& row : rows) {
        if (row.text(0) == names.at(static_cast<std::size_t>(kind)) && lists(row, 3, code) &&
            covers(row, 1, unit)) {
            return row.text(4);
        }
    }
    return {};
}

std::optional<MovedResponse> moved_response(const Unit& unit, std::uint64_t offcore_value) {
    static const std::vector<DataRow> rows = read_rows("moved_offcore");
    for (const DataRow& row : rows) {
        if ((offcore_value & row.number(1)) == row.number(2) && selects(row.text(0), unit)) {
            return MovedResponse{(offcore_value & ~row.number(1)) | row.number(3), row.text(4),
                                 row.text(5)};
        }
    }
    return std::nullopt;
}

std::vector<CacheEvent> cache_events(const Unit& unit) {
    static const std::vector<DataRow> rows = read_rows("cache_events");
    std::vector<CacheEvent> events;
    for (const DataRow& row : rows) {
        if (is_core_pmu(unit.pmu) && selects(row.text(0), unit)) {
            for (const std::string_view pair : row.list(1)) {
                const std::vector<std::string_view> sides = split(pair, '=');
                events.push_back({sides.at(0), parse_hex(sides.at(1)).value()});
            }
        }
    }
    return events;
}

std::optional<std::string> cache_event_name(std::string_view name) {
    constexpr std::array<std::string_view, 7> caches{"L1-dcache l1-d l1d L1-data",
                                                     "L1-icache l1-i l1i L1-instruction",
                                                     "LLC L2",
                                                     "dTLB d-tlb Data-TLB",
                                                     "iTLB i-tlb Instruction-TLB",
                                                     "branch branches bpu btb bpc",
                                                     "node"};
    constexpr std::array<std::string_view, 3> operations{
        "load loads read", "store stores write",
        "prefetch prefetches speculative-read speculative-load"};
    constexpr std::array<std::string_view, 2> results{"refs Reference ops access", "misses miss"};
    const std::string_view cache = take_part(name, caches);
    std::string_view operation = take_part(name, operations);
    const std::string_view result = take_part(name, results);
    if (operation.empty()) {
        operation = take_part(name, operations);
    }
    if (cache.empty() || !name.empty()) {
        return std::nullopt;
    }
    const std::string_view ending =
        result == "misses" ? "-misses" : (operation == "prefetch" ? "es" : "s");
    return fmt::format("{}-{}{}", cache, operation.empty() ? "load" : operation, ending);
}

const std::vector<OtherName>& other_names() {
    static const std::vector<OtherName> all = [] {
        constexpr std::array<std::string_view, 8> kinds{"software", "generic",     "fixed",
                                                        "alias",    "package-pmu", "register-pmu",
                                                        "ibs-pmu",  "plain-pmu"};
        std::vector<OtherName> names;
        for (const DataRow& row : read_rows("other_events")) {
            const auto kind =
                static_cast<OtherKind>(std::ranges::find(kinds, row.text(0)) - kinds.begin());
            for (const std::string_view name : row.list(1)) {
                names.push_back({kind, name, row.text(2)});
            }
        }
        return names;
    }();
    return all;
}

const OtherName* find_other_event(std::string_view name) {
    return find_other(name, false);
}

const OtherName* find_other_pmu(std::string_view name) {
    return find_other(name, true);
}

} // namespace evcheck::commands
