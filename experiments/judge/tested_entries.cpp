#include "experiments/judge/tested_entries.hpp"

#include <set>
#include <tuple>

namespace evcheck {

std::map<Source, std::size_t> tested_entries(const Result& result) {
    std::map<Source, std::size_t> tally;
    std::set<std::tuple<Source, std::string_view, std::string_view>> seen;
    for (const Check& check : result.checks) {
        if (check.verdict != Verdict::pass && check.verdict != Verdict::fail) {
            continue;
        }
        for (const Claim& claim : check.claims) {
            const std::optional<Source> source = parse_source(claim.source);
            if (source && seen.emplace(*source, claim.table, claim.event).second) {
                ++tally[*source];
            }
        }
    }
    return tally;
}

} // namespace evcheck
