// Two families mirror each other member by member, as loads and stores or two rings do, and one
// entry steps out of line.
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

#include <tuple>
#include <unordered_map>

namespace evcheck {
namespace {

/// A member such as ALL stands in many families; those listed nearby are the likely mirrors.
constexpr std::size_t neighbours = threshold::nearby_families.value;

bool differ_only_in_event(const Entry& a, const Entry& b) {
    return a.code.others == b.code.others && std::ranges::all_of(all_fields, [&](Field field) {
               return field == Field::event || a.code[field] == b.code[field];
           });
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
    explicit Families(const Book& book) : book_(book), places_(book.entries.size()) {
        for (const Entries& family : book.families) {
            for (const Entry* entry : family) {
                if (family.size() > threshold::fewest_alike.value && takes_part(*entry)) {
                    std::vector<Namesake>& namesakes = by_member_[entry->member];
                    places_[index_of(*entry)] = {&namesakes, namesakes.size()};
                    namesakes.push_back({entry, &family});
                }
            }
        }
    }

    /// The family that has most members alike; of several, the first by name.
    Mirror mirror_of(const Entries& family) const {
        std::map<const Entries*, Mirror> mirrors;
        for (const Entry* entry : family) {
            for (const auto& [other, its_family] : near(*entry)) {
                if (its_family == &family) {
                    continue;
                }
                Mirror& mirror = mirrors[its_family];
                if (differ_only_in_event(*other, *entry)) {
                    ++mirror.alike;
                } else if (mirror.unlike.size() <= threshold::most_unlike.value) {
                    mirror.unlike.emplace_back(entry, other);
                }
            }
        }
        const auto best = std::ranges::min_element(mirrors, [](const auto& a, const auto& b) {
            return std::tie(b.second.alike, a.first->front()->event->family) <
                   std::tie(a.second.alike, b.first->front()->event->family);
        });
        return best == mirrors.end() ? Mirror{} : best->second;
    }

    bool is_repeated(const Entry& entry) const {
        return std::ranges::any_of(near(entry), [&](const Namesake& other) {
            return other.entry != &entry && differ_only_in_event(*other.entry, entry);
        });
    }

private:
    struct Namesake {
        const Entry* entry;
        const Entries* family;
    };
    struct Standing {
        const std::vector<Namesake>* among = nullptr; // null if the entry takes no part
        std::size_t place = 0;
    };

    std::size_t index_of(const Entry& entry) const {
        return static_cast<std::size_t>(&entry - book_.entries.data());
    }

    /// The entries of nearby families with this member.
    std::span<const Namesake> near(const Entry& entry) const {
        const auto [all, place] = places_[index_of(entry)];
        if (all == nullptr) {
            return {};
        }
        const std::size_t first = place - std::min(place, neighbours);
        return std::span(*all).subspan(first,
                                       std::min(all->size(), place + neighbours + 1) - first);
    }

    const Book& book_;
    std::unordered_map<std::string_view, std::vector<Namesake>> by_member_;
    std::vector<Standing> places_; // of the book's entries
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
