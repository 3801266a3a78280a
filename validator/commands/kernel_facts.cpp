#include "validator/commands/kernel_facts.hpp"

#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {
namespace {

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
        std::vector<OtherName> names;
        for (const DataRow& row :
             parse_data_rows(validator_data::text("commands/other_events.txt"))) {
            const auto kind = row.choice<OtherKind>("kind", {"software", "generic", "fixed",
                                                             "alias", "package-pmu", "register-pmu",
                                                             "ibs-pmu", "plain-pmu"});
            for (const std::string_view name : row.list("names")) {
                names.push_back({kind, name, row.text("what it counts")});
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
