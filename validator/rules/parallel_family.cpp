// Two families mirror each other member by member, as loads and stores or two rings do, and one
// entry steps out of line.
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

#include <unordered_map>

namespace evcheck {
namespace {

/// A member such as ALL stands in many families; those listed nearby are the likely mirrors.
constexpr std::size_t neighbours = threshold::nearby_families.value;

Code without_event(const Entry& entry) {
    return entry.code.with(Field::event, 0);
}

bool takes_part(const Entry& entry) {
    return !entry.member.empty() && !entry.is_offcore && entry.is_programmable &&
           entry.event->encodable && !entry.event->deprecated;
}

struct Mirror {
    std::size_t alike = 0;
    std::vector<std::pair<const Entry*, const Entry*>> unlike; // this family's entry first
};

class Families {
public:
    explicit Families(const Book& book) {
        for (const Entries& family : book.families) {
            for (const Entry* entry : family) {
                if (family.size() > threshold::fewest_alike.value && takes_part(*entry)) {
                    Entries& namesakes = by_member_[entry->member];
                    places_[entry] = namesakes.size();
                    namesakes.push_back(entry);
                }
            }
        }
    }

    /// The entries of nearby families with this member.
    std::span<const Entry* const> near(const Entry& entry) const {
        const auto place = places_.find(&entry);
        if (place == places_.end()) {
            return {};
        }
        const Entries& all = by_member_.at(entry.member);
        const std::size_t first = place->second - std::min(place->second, neighbours);
        return std::span(all).subspan(first,
                                      std::min(all.size(), place->second + neighbours + 1) - first);
    }

    /// The family that has most members alike.
    Mirror mirror_of(const Entries& family) const {
        std::map<std::string_view, Mirror> mirrors;
        for (const Entry* entry : family) {
            for (const Entry* other : near(*entry)) {
                if (other->event->family == entry->event->family) {
                    continue;
                }
                Mirror& mirror = mirrors[other->event->family];
                if (without_event(*other) == without_event(*entry)) {
                    ++mirror.alike;
                } else {
                    mirror.unlike.emplace_back(entry, other);
                }
            }
        }
        const auto best = std::ranges::max_element(
            mirrors, {}, [](const auto& each) { return each.second.alike; });
        return best == mirrors.end() ? Mirror{} : best->second;
    }

    bool is_repeated(const Entry& entry) const {
        return std::ranges::any_of(near(entry), [&](const Entry* other) {
            return other != &entry && without_event(*other) == without_event(entry);
        });
    }

private:
    std::unordered_map<std::string_view, Entries> by_member_;
    std::unordered_map<const Entry*, std::size_t> places_;
};

void check_pairs(const Catalog& catalog, const Book& book, Observations& out) {
    const Families families(book);
    for (const Entries& family : book.families) {
        const Mirror mirror = families.mirror_of(family);
        if (mirror.alike < threshold::fewest_alike.value ||
            mirror.unlike.size() > threshold::most_unlike.value ||
            mirror.alike < mirror.unlike.size() * threshold::alike_per_unlike.value) {
            continue;
        }
        for (const auto& [entry, other] : mirror.unlike) {
            const bool other_is_backed =
                families.is_repeated(*other) || catalog.is_confirmed(*other);
            // ALL follows its own family's parts, which need not be the mirror's.
            if (families.is_repeated(*entry) || catalog.has_echo(*entry) || is_whole(*entry) ||
                (!other_is_backed && !book.is_core)) {
                continue;
            }
            const Code expected = other->code.with(Field::event, entry->code[Field::event]);
            out.add(*entry, Severity::warning,
                    fmt::format(
                        "{} has {}, but {} has {}. The two families agree on {} other entries.",
                        entry->event->name, describe_difference(entry->code, expected),
                        other->event->name, describe_difference(expected, entry->code),
                        mirror.alike))
                .expect(expected)
                .cite(*other);
        }
    }
}

} // namespace

void check_parallel_family(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (is_numbered(book)) {
            check_parallel_numbers(catalog, book, out);
            continue;
        }
        check_pairs(catalog, book, out);
    }
}

} // namespace evcheck
