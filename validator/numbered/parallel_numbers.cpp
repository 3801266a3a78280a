#include "eventdb/hardware/target.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/rule.hpp"

#include <bit>

namespace evcheck {
namespace {

constexpr std::size_t fewest_parallel_pairs = 6;
constexpr std::size_t most_variants_of_name = 40;

using EntryPair = std::pair<const Entry*, const Entry*>;
using WordPair = std::pair<std::string_view, std::string_view>;

/// The pairs of entries whose names differ in one word, by the two words. One may be empty.
std::map<WordPair, std::vector<EntryPair>> pairs_by_words(const Book& book) {
    // By what stands before and after the word.
    std::map<WordPair, std::map<std::string_view, const Entry*>> variants;
    for (const Entry& entry : book.entries) {
        const std::string_view key = entry.event->key;
        for (const std::string_view word :
             entry.event->encodable ? words(key, "_") : std::vector<std::string_view>{}) {
            const auto start = static_cast<std::size_t>(word.data() - key.data());
            const std::string_view before = key.substr(0, start == 0 ? 0 : start - 1);
            const std::string_view after =
                key.substr(std::min(start + word.size() + 1, key.size()));
            variants[{before, after}][word] = &entry;
            variants[{before, key.substr(start)}][""] = &entry;
        }
        if (entry.event->encodable) {
            variants[{key, ""}][""] = &entry;
        }
    }
    std::map<WordPair, std::vector<EntryPair>> pairs;
    for (const auto& [frame, members] : variants) {
        for (auto a = members.begin();
             members.size() <= most_variants_of_name && a != members.end(); ++a) {
            for (auto b = std::next(a); b != members.end(); ++b) {
                pairs[{a->first, b->first}].emplace_back(a->second, b->second);
            }
        }
    }
    return pairs;
}

std::uint64_t number_of(const Entry* entry) {
    return entry->code[Field::event];
}

/// For each entry, the codes that its neighbours imply, with those neighbours.
using Forecasts = std::map<const Entry*, std::map<std::uint64_t, Entries>>;

Forecasts forecasts_in(const Book& book) {
    Forecasts forecasts;
    for (const auto& [two_words, pairs] : pairs_by_words(book)) {
        std::vector<std::uint64_t> changes;
        for (const auto& [a, b] : pairs) {
            changes.push_back(number_of(a) ^ number_of(b));
        }
        const auto usual = majority_of(changes);
        if (!usual || usual->count < fewest_parallel_pairs || usual->count * 3 < pairs.size() * 2) {
            continue;
        }
        for (const auto& [a, b] : pairs) {
            forecasts[a][number_of(b) ^ usual->value].push_back(b);
            forecasts[b][number_of(a) ^ usual->value].push_back(a);
        }
    }
    return forecasts;
}

} // namespace

void check_parallel_numbers(const Catalog& catalog, const Book& book, Observations& out) {
    // Where codes last, they were handed out in turn, and their bits mean nothing.
    if (hardware::target_of(book.cpus.front()).has_lasting_codes) {
        return;
    }
    const Forecasts forecasts = forecasts_in(book);
    for (const auto& [entry, implied] : forecasts) {
        const std::uint64_t given = number_of(entry);
        const auto& [code, neighbours] = *std::ranges::max_element(
            implied, {}, [](const auto& forecast) { return forecast.second.size(); });
        if (implied.contains(given) || neighbours.size() < 2 || is_backed(catalog, *entry)) {
            continue;
        }
        // A few events have a code of quite another kind, which every generation keeps.
        const bool is_anothers =
            std::ranges::any_of(forecasts, [&, own = entry](const auto& other) {
                return other.first != own && other.second.contains(given);
            });
        const bool is_slip = std::has_single_bit(given ^ code) || given == code + 1 ||
                             given + 1 == code || is_anothers || (code & given) == given;
        Observation& observation =
            out.add(*entry, is_slip ? Severity::warning : Severity::note,
                    fmt::format("{} has the code {}, where those of {} and {} imply {}.",
                                entry->event->name, hex(given), neighbours[0]->event->name,
                                neighbours[1]->event->name, hex(code)));
        observation.expect(entry->code.with(Field::event, code));
        observation.cite(*neighbours[0]).cite(*neighbours[1]);
    }
}

} // namespace evcheck
