#include "eventdb/hardware/pmu_facts.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/hardware/x86/select_bits.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"

#include <algorithm>
#include <map>

namespace evcheck::hardware {
namespace {

constexpr std::uint64_t flag_bits =
    select_bits::threshold | select_bits::any_thread | select_bits::transaction;

/// One word of a column "codes"; counters.txt describes them.
struct CodeRange {
    std::uint64_t mask = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    bool holds(std::uint64_t config) const {
        return (config & mask) >= first && (config & mask) <= last;
    }
};

CodeRange code_range(std::string_view word) {
    if (word == "any") {
        return {};
    }
    const auto ends = split(word.substr(word.starts_with('&') ? 1 : 0), '-');
    CodeRange range{select_bits::event, parse_hex(ends.front()).value(),
                    parse_hex(ends.back()).value()};
    if (word.starts_with('&')) {
        range.mask |= range.first;
    } else if (ends.front().size() > 2) {
        range.mask = select_bits::code | (ends.front().size() == 8 ? flag_bits : 0);
    }
    return range;
}

struct CounterRule {
    CodeRange codes;
    std::optional<std::uint64_t> counters;
    bool takes_flags = true;
};

struct PmuFacts {
    std::map<Trait, std::optional<std::uint64_t>> traits;
    std::vector<CounterRule> counting;
    std::vector<CounterRule> precise;
    std::map<std::uint64_t, unsigned> fixed; // by config
};

std::vector<CounterRule> read_counter_rules(std::string_view file, const Unit& unit) {
    std::vector<CounterRule> rules;
    for (const DataRow& row : facts_for(file, unit.cpu, unit.pmu)) {
        for (const std::string_view word : row.list("codes")) {
            rules.push_back(
                {code_range(word),
                 row.text("counters").empty() ? std::nullopt : std::optional(row.bits("counters")),
                 !row.has("flags") || word.size() == 8 || row.text("flags") == "flags"});
        }
    }
    return rules;
}

void derive_core_traits(const Unit& unit, PmuFacts& facts) {
    const auto flag = [](bool holds) {
        return holds ? std::optional<std::uint64_t>(0) : std::nullopt;
    };
    const auto lacks = [&](std::string_view alias) {
        return flag(find_model(unit.cpu) != nullptr && !alias_config(unit, alias));
    };
    facts.traits[Trait::load_helper] = alias_config(unit, "mem-loads-aux");
    facts.traits[Trait::topdown_metrics] = flag(alias_config(unit, "slots").has_value());
    facts.traits[Trait::no_frontend_stalls] = lacks("stalled-cycles-frontend");
    facts.traits[Trait::no_backend_stalls] = lacks("stalled-cycles-backend");
    const OffcoreLayout& offcore = offcore_layout(unit.cpu, unit.pmu);
    if (offcore.needs_snoop) {
        facts.traits[Trait::offcore_snoop_bits] = offcore.snoops;
    }
    if (const std::uint64_t high = offcore.requests >> 16 << 16; high != 0) {
        facts.traits[Trait::offcore_high_requests] = high;
    }
}

PmuFacts read_pmu_facts(const Unit& unit) {
    PmuFacts facts{.counting = read_counter_rules("counters.txt", unit)};
    for (const DataRow& row : facts_for("traits.txt", unit.cpu, unit.pmu)) {
        // The gaps are the traits that are derived.
        facts.traits.try_emplace(row.choice<Trait>("trait", {"any-thread-refused",
                                                             "dropped-bits",
                                                             "precise-cycles-alias",
                                                             "pebs-on-all-events",
                                                             "level-3-counters",
                                                             "",
                                                             "",
                                                             "paired-event",
                                                             "",
                                                             "",
                                                             "",
                                                             "",
                                                             "offcore-all-reads",
                                                             "offcore-l3-prefetch",
                                                             "shared-filter",
                                                             "shared-filter-event",
                                                             "",
                                                             "offcore-unsure-snoops",
                                                             "driver-not-read",
                                                             "few-precise-events",
                                                             "no-branch-stack",
                                                             "branch-call-stack",
                                                             "branch-sampling-event",
                                                             "shortest-period",
                                                             "shortest-instructions-period",
                                                             "shortest-level-3-period",
                                                             "level-3-forced",
                                                             "level-3-instructions",
                                                             "sibling-erratum",
                                                             "unregistered-pmu",
                                                             "level-3-cycles-alias"}),
                                 row.number("value"));
    }
    if (is_core_pmu(unit.pmu)) {
        derive_core_traits(unit, facts);
        facts.precise = read_counter_rules("precise.txt", unit);
        for (const DataRow& row : facts_for("fixed_counters.txt", unit.cpu, unit.pmu)) {
            facts.fixed.try_emplace(row.number("config"),
                                    static_cast<unsigned>(row.number("fixed counter")));
        }
    }
    return facts;
}

const PmuFacts& facts_of(const Unit& unit) {
    static Memo<Unit, PmuFacts> memo;
    return memo.get(unit, [&] { return read_pmu_facts(unit); });
}

std::optional<std::uint64_t> counters_by(const std::vector<CounterRule>& rules,
                                         std::uint64_t config,
                                         std::optional<std::uint64_t> otherwise) {
    const auto rule = std::ranges::find_if(rules, [&](const CounterRule& each) {
        return each.codes.holds(config) && (each.takes_flags || (config & flag_bits) == 0);
    });
    return rule == rules.end() ? otherwise : rule->counters;
}

} // namespace

std::optional<std::uint64_t> trait(const Unit& unit, Trait which) {
    const auto& traits = facts_of(unit).traits;
    const auto found = traits.find(which);
    return found == traits.end() ? std::nullopt : found->second;
}

std::optional<std::uint64_t> allowed_counters(const Unit& unit, std::uint64_t config) {
    return counters_by(facts_of(unit).counting, config, std::nullopt);
}

std::optional<unsigned> fixed_counter(const Unit& unit, std::uint64_t config) {
    const auto& fixed = facts_of(unit).fixed;
    const auto found = fixed.find(
        config & (select_bits::code | select_bits::threshold | select_bits::transaction));
    return found == fixed.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint64_t> precise_counters(const Unit& unit, std::uint64_t config) {
    const std::vector<CounterRule>& rules = facts_of(unit).precise;
    return rules.empty() ? std::nullopt : counters_by(rules, config, 0);
}

std::uint64_t usable_counters(const Unit& unit, std::uint64_t config, unsigned precise) {
    constexpr std::uint64_t fixed_0 = std::uint64_t{1} << first_fixed_counter;
    if (precise != 0 && (config & (select_bits::code | flag_bits)) == 0x3c) {
        config =
            trait(unit, precise == 3 ? Trait::level_3_cycles_alias : Trait::precise_cycles_alias)
                .value_or(config);
    }
    std::uint64_t counters = allowed_counters(unit, config).value_or(fixed_0 - 1);
    if (const auto fixed = fixed_counter(unit, config)) {
        counters = fixed_0 << *fixed | ((config & select_bits::event) != 0 ? fixed_0 - 1 : 0);
    }
    if (precise != 0) {
        counters = precise_counters(unit, config).value_or(counters);
    }
    if (const auto level_3 = precise == 3 ? trait(unit, Trait::level_3_counters) : std::nullopt) {
        const bool instructions =
            (config & (select_bits::code | flag_bits)) == alias_config(unit, "instructions");
        if (const auto own = trait(unit, Trait::level_3_instructions); own && instructions) {
            return *own;
        }
        return trait(unit, Trait::level_3_forced) ? *level_3 : counters & *level_3;
    }
    return counters;
}

std::uint64_t shortest_period(const Unit& unit, std::uint64_t config, unsigned precise) {
    const bool instructions = (config & select_bits::code) == 0x1c0;
    return std::max(
        {trait(unit, Trait::shortest_period).value_or(1),
         instructions ? trait(unit, Trait::shortest_instructions_period).value_or(1) : 1,
         precise == 3 ? trait(unit, Trait::shortest_level_3_period).value_or(1) : 1});
}

bool halves_counters(const Unit& unit, std::uint64_t config) {
    const auto first = trait(unit, Trait::sibling_erratum);
    return first && (config & select_bits::event & ~std::uint64_t{3}) == *first;
}

std::optional<std::uint64_t> alias_config(const Unit& unit, std::string_view name) {
    const Pmu& pmu = builtin_pmu(unit.cpu, unit.pmu);
    const PmuAlias* alias = pmu.alias(name);
    return alias == nullptr ? std::nullopt
                            : std::optional(config_of_terms(alias->terms, pmu).config);
}

std::string_view remark(const Unit& unit, RemarkKind kind, std::uint64_t code) {
    for (const DataRow& row : facts_for("remarks.txt", unit.cpu, unit.pmu)) {
        if (row.choice<RemarkKind>("kind", {"errata", "workaround", "counter-1"}) == kind &&
            std::ranges::any_of(row.list("codes"),
                                [&](auto word) { return code_range(word).holds(code); })) {
            return row.text("text");
        }
    }
    return {};
}

std::optional<MovedResponse> moved_response(const Unit& unit, std::uint64_t offcore_value) {
    for (const DataRow& row : facts_for("moved_offcore.txt", unit.cpu, unit.pmu)) {
        const std::uint64_t compared = row.number("bits compared");
        if ((offcore_value & compared) == row.number("value elsewhere")) {
            return MovedResponse{(offcore_value & ~compared) | row.number("value here"),
                                 row.text("meaning"), row.text("where it had that meaning")};
        }
    }
    return std::nullopt;
}

std::vector<CacheEvent> cache_events(const Unit& unit) {
    std::vector<CacheEvent> events;
    if (!is_core_pmu(unit.pmu)) {
        return events;
    }
    for (const DataRow& row : facts_for("cache_events.txt", unit.cpu, unit.pmu)) {
        for (const std::string_view pair : row.list("events")) {
            const std::vector<std::string_view> sides = split(pair, '=');
            events.push_back({sides.at(0), parse_hex(sides.at(1)).value()});
        }
    }
    return events;
}

} // namespace evcheck::hardware
