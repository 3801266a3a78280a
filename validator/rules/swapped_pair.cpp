// Two entries have each other's encodings, as a second table shows.
#include "validator/blame.hpp"
#include "validator/rule.hpp"

namespace evcheck {

void check_swapped_pair(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        std::map<std::tuple<const Book*, Code, Code>, Pair> seen;
        for (const Pair& pair : platform.disagreements) {
            const auto partner =
                seen.find({pair.copy->book, pair.copy->code, pair.reference->code});
            if (partner == seen.end()) {
                seen.emplace(std::tuple(pair.copy->book, pair.reference->code, pair.copy->code),
                             pair);
                continue;
            }
            const Pair first = partner->second;
            seen.erase(partner);
            Blame blame = assign_blame(catalog, out, platform, first);
            if (blame.side == Side::unknown) {
                blame = assign_blame(catalog, out, platform, pair);
            }
            // With no word on either side, the swap itself speaks against whoever copied.
            if (blame.side == Side::unknown && pair.reference->book->is_vendor() &&
                !catalog.has_echo(*pair.copy)) {
                blame.side = Side::copy;
            }
            const auto blamed = blame.side == Side::reference ? &Pair::reference : &Pair::copy;
            const std::string& one = (first.*blamed)->event->name;
            const std::string& other = (pair.*blamed)->event->name;
            Observation& observation = observe_disagreement(
                out, platform, {first, pair}, blame, true,
                fmt::format("{} and {} are swapped: each has the encoding that {} gives the other.",
                            one, other,
                            title_of((blame.side == Side::reference ? pair.copy : pair.reference)
                                         ->book->source)));
            observation.headline = fmt::format("{} and {} are swapped", one, other);
            if (blame.side != Side::unknown) {
                observation.fix = fmt::format("Exchange the encodings of {} and {}.", one, other);
            }
        }
    }
}

} // namespace evcheck
