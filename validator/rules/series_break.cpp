// Entries that differ only by a number follow a pattern, and one of them breaks it.
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

#include <unordered_map>

namespace evcheck {
namespace {

struct Member {
    std::uint64_t number = 0;
    const Entry* entry = nullptr;
};

using Series = std::vector<Member>;

constexpr std::uint64_t largest_number = 4096;

/// Values that rise by a step (which may be 0) or double with each number.
struct Pattern {
    Member origin;
    Field field = Field::umask;
    std::uint64_t step = 0;
    bool doubles = false;

    std::uint64_t at(std::uint64_t number) const {
        const std::uint64_t start = origin.entry->code[field];
        if (!doubles) {
            return start + (step * (number - origin.number));
        }
        const std::uint64_t shift =
            std::max(number, origin.number) - std::min(number, origin.number);
        if (shift >= 64) {
            return 0;
        }
        return number >= origin.number ? start << shift : start >> shift;
    }
    bool fits(const Member& member) const { return at(member.number) == member.entry->code[field]; }
};

/// The pattern that most members fit, tried from a few neighbouring pairs.
std::pair<Pattern, std::size_t> best_pattern(const Series& series, Field field) {
    constexpr std::size_t pairs_to_try = 5;
    std::pair<Pattern, std::size_t> best;
    for (std::size_t i = 0;
         i + 1 < series.size() && i < pairs_to_try && best.second < series.size(); ++i) {
        const std::uint64_t step = series[i + 1].entry->code[field] - series[i].entry->code[field];
        for (const Pattern& pattern :
             {Pattern{series[i], field, step}, Pattern{series[i], field, 0, true}}) {
            const auto fitting = static_cast<std::size_t>(std::ranges::count_if(
                series, [&](const Member& member) { return pattern.fits(member); }));
            if (fitting > best.second) {
                best = {pattern, fitting};
            }
        }
    }
    return best;
}

void check_series(const Catalog& catalog, const Series& series, Field field, Observations& out) {
    const auto [pattern, fitting] = best_pattern(series, field);
    const std::size_t misfits = series.size() - fitting;
    if (misfits == 0 || misfits > threshold::most_misfits.value ||
        fitting < misfits * threshold::fitting_per_misfit.value) {
        return;
    }
    for (const Member& member : series) {
        const std::uint64_t expected = pattern.at(member.number);
        // A series may run out of bits, or go on under a second event code.
        const bool continues_elsewhere =
            (field == Field::umask &&
             (expected == 0 || expected > 0xff ||
              member.entry->code[Field::event] != pattern.origin.entry->code[Field::event])) ||
            (field == Field::event && member.number > series[fitting - 1].number &&
             (misfits > 1 || pattern.step != 0));
        if (pattern.fits(member) || continues_elsewhere || catalog.is_confirmed(*member.entry)) {
            continue;
        }
        out.add(*member.entry, Severity::warning,
                fmt::format("{} breaks a numbered series: it has {}, but the other {} entries of "
                            "the series suggest {}.",
                            member.entry->event->name, describe(field, member.entry->code[field]),
                            fitting, describe(field, expected)))
            .expect(member.entry->code.with(field, expected))
            .cite(*pattern.origin.entry);
    }
}

/// Each entry joins one series for every number in its name.
std::vector<Series> series_of(const Book& book) {
    std::vector<Series> all;
    std::unordered_map<std::string, std::size_t> places;
    std::string pattern;
    for (const Entry& entry : book.entries) {
        const std::string& key = entry.event->key;
        if (entry.is_offcore || !entry.is_programmable || !entry.event->encodable ||
            entry.event->deprecated || entry.event->encoding.unnamed_bits != 0) {
            continue;
        }
        for (auto first = std::ranges::find_if(key, is_digit); first != key.end();) {
            const auto last = std::find_if_not(first, key.end(), is_digit);
            const auto number = parse_number({first, last});
            if (number && *number <= largest_number) {
                pattern.assign(key.begin(), first).append("#").append(last, key.end());
                const auto [place, is_new] = places.try_emplace(pattern, all.size());
                (is_new ? all.emplace_back() : all[place->second]).push_back({*number, &entry});
            }
            first = std::find_if(last, key.end(), is_digit);
        }
    }
    return all;
}

} // namespace

void check_series_break(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        for (Series& series : series_of(book)) {
            if (series.size() < threshold::shortest_series.value) {
                continue;
            }
            std::ranges::stable_sort(series, {}, &Member::number);
            for (const Field field : {Field::event, Field::umask, Field::cmask, Field::fc_mask}) {
                check_series(catalog, series, field, out);
            }
        }
    }
}

} // namespace evcheck
