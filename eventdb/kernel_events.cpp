#include "eventdb/kernel_events.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/pmu_facts.hpp"
#include "eventdb/pmu.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

namespace evcheck {
namespace {

std::uint64_t cache_response(const CpuId& cpu, std::string_view pmu, std::string_view name) {
    for (const DataRow& row : hardware::facts_for("cache_responses.txt", cpu, pmu)) {
        for (const std::string_view pair : row.list("events")) {
            if (pair.starts_with(name) && pair[name.size()] == '=') {
                return parse_hex(pair.substr(name.size() + 1)).value();
            }
        }
    }
    return 0;
}

std::vector<KernelEvent> gather_kernel_events(const CpuId& cpu) {
    std::vector<KernelEvent> events;
    for (const Pmu& pmu : builtin_pmus(cpu)) {
        for (const PmuAlias& alias : pmu.aliases) {
            events.push_back({alias.name, pmu.name, config_of_terms(alias.terms, pmu)});
        }
        if (!is_core_pmu(pmu.name)) {
            continue;
        }
        for (const DataRow& row : hardware::facts_for("optional_aliases.txt", cpu, pmu.name)) {
            events.push_back(
                {row.text("name"), pmu.name, {row.number("config")}, row.text("only if")});
        }
        for (const auto& [name, config] : hardware::cache_events({cpu, pmu.name})) {
            events.push_back(
                {name, pmu.name, {config, cache_response(cpu, pmu.name, name)}, "", true});
        }
    }
    return events;
}

/// The first of each row's spellings is the usual one (tools/perf/util/parse-events.l).
std::string_view take_cache_word(std::string_view& name, std::span<const std::string_view> rows,
                                 bool in_any_case) {
    std::string_view usual;
    std::size_t longest = 0;
    for (const std::string_view row : rows) {
        const std::vector<std::string_view> spellings = words(row);
        for (const std::string_view spelling : spellings) {
            const bool leads = in_any_case ? starts_with_ignoring_case(name, spelling)
                                           : name.starts_with(spelling);
            if (spelling.size() > longest && leads &&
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

} // namespace

const std::vector<KernelEvent>& kernel_events(const CpuId& cpu) {
    static Memo<CpuId, std::vector<KernelEvent>> memo;
    return memo.get(cpu, [&] { return gather_kernel_events(cpu); });
}

bool kernel_events_are_on_record(const CpuId& cpu) {
    return std::ranges::any_of(kernel_events(cpu), &KernelEvent::is_cache_event);
}

std::vector<std::string_view> package_event_names(const CpuId& cpu, std::string_view pmu) {
    for (const DataRow& row : hardware::facts_for("package_events.txt", cpu)) {
        if (row.text("PMU") == pmu) {
            return row.list("names");
        }
    }
    return {};
}

std::optional<std::string> generic_cache_name(std::string_view name, bool in_any_case) {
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
    const std::string_view cache = take_cache_word(name, caches, in_any_case);
    std::string_view operation = take_cache_word(name, operations, in_any_case);
    const std::string_view result = take_cache_word(name, results, in_any_case);
    if (operation.empty()) {
        operation = take_cache_word(name, operations, in_any_case);
    }
    if (cache.empty() || !name.empty()) {
        return std::nullopt;
    }
    const std::string_view ending =
        result == "misses" ? "-misses" : (operation == "prefetch" ? "es" : "s");
    return fmt::format("{}-{}{}", cache, operation.empty() ? "load" : operation, ending);
}

} // namespace evcheck
