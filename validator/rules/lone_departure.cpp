// An entry departs from the value that related models share. For the newest CPUs, which no other
// source covers, this is the only second opinion.
#include "eventdb/extra_registers.hpp"
#include "validator/bounded.hpp"
#include "validator/equivalence.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/offcore_terms.hpp"
#include "validator/relatives.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

#include <unordered_map>

namespace evcheck {
namespace {

struct Departure {
    const Entry* entry = nullptr;
    Entries witnesses; // the first has the expected value
    Code expected;
};

/// Compares the entries of one book with their relatives.
class Kinship {
public:
    Kinship(const Catalog& catalog, const Book& book) : catalog_(catalog), book_(book) {
        find_settled_bits();
    }

    /// The usual case, which is quick to tell: a peer and another design have the same code.
    bool is_commonplace(const Entry& entry) const {
        bool in_peer = false;
        bool in_other_design = !book_.is_core;
        return std::ranges::any_of(catalog_.namesakes(entry), [&](const Entry* other) {
            bool& is_found = other->book->design == book_.design ? in_peer : in_other_design;
            is_found = is_found || (other->code == entry.code && are_related(book_, *other->book));
            return in_peer && in_other_design;
        });
    }

    Relatives relatives_of(const Entry& entry) {
        Relatives relatives = relatives_among(entry, catalog_.namesakes(entry));
        std::erase_if(relatives.peers,
                      [&](const Entry* peer) { return !book_.is_core && !is_twin(*peer->book); });
        return relatives.empty() ? relatives_among(entry, renamed(entry)) : relatives;
    }

    std::optional<Departure> departure(const Entry& entry, const Relatives& relatives) {
        const bool neighbours_agree =
            agrees(entry, relatives.earlier) || agrees(entry, relatives.later);
        // AMD changes umasks from one model to the next, even within a design.
        if (relatives.peers.empty() || book_.design->line == CoreLine::amd) {
            return neighbours_agree ? std::nullopt : from_neighbours(entry, relatives);
        }
        const Entry& peer = *relatives.peers.front();
        const bool peer_is_the_odd_one = relatives.peers.size() == 1 && neighbours_agree &&
                                         !agrees(peer, relatives.earlier) &&
                                         !agrees(peer, relatives.later);
        if (agrees(entry, relatives.peers)) {
            return neighbours_agree ? std::nullopt : from_neighbours(entry, relatives);
        }
        if (peer_is_the_odd_one ||
            (!book_.is_vendor() && !is_shared(relatives.peers) && neighbours_agree)) {
            return std::nullopt;
        }
        return Departure{&entry, relatives.peers, expected_code(entry, peer)};
    }

private:
    std::optional<Departure> from_neighbours(const Entry& entry, const Relatives& relatives) {
        Entries witnesses = relatives.earlier;
        witnesses.insert(witnesses.end(), relatives.later.begin(), relatives.later.end());
        const bool is_between = !relatives.earlier.empty() && !relatives.later.empty() &&
                                agrees(*relatives.earlier.front(), relatives.later);
        // A second source for this very CPU outweighs other generations.
        if (witnesses.empty() || has_second_source(entry) || !entry.is_programmable ||
            entry.code[Field::event] == 0 ||
            (book_.design->line == CoreLine::amd && is_whole(entry))) {
            return std::nullopt;
        }
        // One side alone speaks only against Intel's own files, and only from nearby.
        const auto [older, newer] =
            std::minmax({book_.design->generation, witnesses.front()->book->design->generation});
        const bool is_near = newer - older <= threshold::farthest_generation.value &&
                             book_.is_vendor() && book_.design->line != CoreLine::amd;
        // Models with one core are generated together and can share a slip. Yet it then takes more.
        const Code& theirs = witnesses.front()->code;
        const bool lacks_modifier = entry.code.is_plain() &&
                                    theirs.selector() == entry.code.selector() &&
                                    theirs[Field::extra] == 0;
        if (!is_between && (!is_near || (agrees(entry, relatives.peers) && !lacks_modifier))) {
            return std::nullopt;
        }
        const Code expected = expected_code(entry, *witnesses.front());
        return Departure{&entry, std::move(witnesses), expected};
    }

    bool has_second_source(const Entry& entry) const {
        return std::ranges::any_of(catalog_.namesakes(entry), [&](const Entry* other) {
            return other->code == entry.code && are_independent(*other->book, book_) &&
                   other->book->shares_a_cpu_with(book_);
        });
    }

    bool is_shared(const Entries& entries) {
        return entries.size() > 1 && agrees(*entries.front(), {entries.begin() + 1, entries.end()});
    }

    bool agrees(const Entry& entry, const Entries& others) {
        return std::ranges::any_of(others, [&](const Entry* other) {
            if (expected_code(entry, *other) == entry.code) {
                return true;
            }
            // Between dialects, and for fixed counters, equal events need not have equal fields.
            const bool is_one_dialect =
                other->book->source == entry.book->source && entry.book->is_vendor();
            return (!is_one_dialect || entry.is_programmable != other->is_programmable) &&
                   compare_entries(*other, entry).likeness != Likeness::different;
        });
    }

    /// Offcore responses follow the uncore, which differs even between models with one core. And
    /// a part that the entry's own table uses throughout is no slip.
    Code expected_code(const Entry& entry, const Entry& relative) {
        if (!entry.is_offcore) {
            return relative.code;
        }
        std::uint64_t compared = is_twin(*relative.book)
                                     ? ~std::uint64_t{0}
                                     : offcore_request_mask(book_.cpus.front(), book_.pmu);
        compared &= ~settled_bits_[&entry];
        const Code& selector =
            relative.book->design == entry.book->design ? relative.code : entry.code;
        return selector.with(Field::extra, (relative.code[Field::extra] & compared) |
                                               (entry.code[Field::extra] & ~compared));
    }

    void find_settled_bits() {
        for (const NamedTerm& term : book_.offcore_terms) {
            if (term.entries.size() >= fewest_users(term.part)) {
                const std::uint64_t mask = offcore_part_mask(book_, term.part);
                for (const Entry* entry : term.entries) {
                    settled_bits_[entry] |= mask;
                }
            }
        }
    }

    /// Whether the other model has this one's uncore, going by how many entries they have alike.
    bool is_twin(const Book& other) {
        const auto [slot, is_new] = twins_.try_emplace(&other, false);
        if (is_new) {
            std::size_t shared = 0;
            std::size_t equal = 0;
            for (const Entry& entry : book_.entries) {
                if (const Entry* twin =
                        entry.is_offcore || !book_.is_core ? other.find(entry.name) : nullptr) {
                    ++shared;
                    equal += twin->code == entry.code ? 1U : 0U;
                }
            }
            slot->second = equal >= threshold::fewest_twin_entries.value &&
                           (shared - equal) * threshold::most_twin_differences.value <= shared;
        }
        return slot->second;
    }

    /// Entries of the neighbouring designs with this very description, under a name that this book
    /// lacks.
    Entries renamed(const Entry& entry) {
        if (!book_.is_core || !book_.is_vendor() || entry.is_offcore) {
            return {};
        }
        if (!descriptions_) {
            index_descriptions();
        }
        const auto found = descriptions_->find(entry.event->description);
        const auto alike = found == descriptions_->end() ? std::span<const Entry* const>()
                                                         : bounded(found->second);
        return {alike.begin(), alike.end()};
    }

    void index_descriptions() {
        descriptions_.emplace();
        for (const Book& other : catalog_.books()) {
            if (!other.is_core || other.source != book_.source || !are_related(book_, other) ||
                other.design->generation + 1 < book_.design->generation ||
                other.design->generation > book_.design->generation + 1) {
                continue;
            }
            for (const Entry& entry : other.entries) {
                if (!entry.is_offcore && !entry.event->description.empty() &&
                    book_.find(entry.name) == nullptr) {
                    (*descriptions_)[entry.event->description].push_back(&entry);
                }
            }
        }
    }

    const Catalog& catalog_;
    const Book& book_;
    std::unordered_map<const Entry*, std::uint64_t> settled_bits_;
    std::map<const Book*, bool> twins_;
    std::optional<std::unordered_map<std::string_view, Entries>> descriptions_;
};

/// What hardware does change: the responses that an uncore has, and which parts a sum takes in.
bool looks_like_evolution(const Departure& departure) {
    const Entry& entry = *departure.entry;
    const Book& book = *entry.book;
    const std::vector<Field> fields = differing_fields(entry.code, departure.expected);
    if (fields == std::vector{Field::extra} && entry.is_offcore) {
        return ((entry.code[Field::extra] ^ departure.expected[Field::extra]) &
                offcore_part_mask(book, OffcorePart::request)) == 0;
    }
    const std::uint64_t own = entry.code[Field::umask];
    const std::uint64_t other = departure.expected[Field::umask];
    return fields == std::vector{Field::umask} &&
           departure.witnesses.front()->book->design != book.design &&
           ((own & other) == own || (own & other) == other) &&
           book.with_code(entry.code).size() == 1 && book.with_code(departure.expected).empty();
}

void report(const Departure& departure, bool is_renumbered, Observations& out) {
    const Entry& entry = *departure.entry;
    const Entry& witness = *departure.witnesses.front();
    std::vector<CpuId> cpus;
    Entries alike;
    for (const Entry* other : departure.witnesses) {
        if (other->code == witness.code) {
            cpus.insert(cpus.end(), other->book->cpus.begin(), other->book->cpus.end());
            alike.push_back(other);
        }
    }
    const bool is_renumbering = is_renumbered && witness.book->design != entry.book->design;
    Observation& observation = out.add(
        entry,
        is_renumbering || looks_like_evolution(departure) ? Severity::note : Severity::warning,
        fmt::format("{} has {} on {}, but {} on {}{}.", entry.event->name,
                    describe_difference(entry.code, departure.expected), describe(entry.book->cpus),
                    describe_difference(departure.expected, entry.code), describe(cpus),
                    is_renumbering
                        ? ". Much of its family differs too, so the hardware may have changed"
                        : ""));
    observation.expect(departure.expected);
    observation.fix = fmt::format("Unless the hardware changed, give {} {}.", entry.event->name,
                                  observation.expected);
    for (const Entry* other : alike) {
        observation.cite(*other);
    }
}

/// A deprecated name takes the code of the event that its description refers to.
bool follows_successor(const Entry& entry) {
    const auto is_successor = [&](const Entry* other) {
        return other != &entry &&
               std::ranges::count(words(entry.event->description, " []"), other->event->name) != 0;
    };
    return entry.event->deprecated &&
           std::ranges::any_of(bounded(entry.book->with_code(entry.code)), is_successor);
}

void check_family(Kinship& kinship, const Entries& family, Observations& out) {
    std::vector<Departure> departures;
    std::size_t compared = 0;
    for (const Entry* entry : family) {
        if (kinship.is_commonplace(*entry)) {
            ++compared;
            continue;
        }
        if (follows_successor(*entry)) {
            continue;
        }
        // libpfm4's offcore umasks are single bits, which each model's layout judges better.
        const Relatives relatives = entry->event->encodable && !entry->is_offcore_block()
                                        ? kinship.relatives_of(*entry)
                                        : Relatives{};
        if (relatives.empty()) {
            continue;
        }
        ++compared;
        if (auto departure = kinship.departure(*entry, relatives)) {
            departures.push_back(std::move(*departure));
        }
    }
    // A slip touches one entry and a swap two.
    const bool is_renumbered = departures.size() > threshold::most_slips.value &&
                               departures.size() * threshold::redesigned_share.value >= compared;
    for (const Departure& departure : departures) {
        report(departure, is_renumbered, out);
    }
}

} // namespace

void check_lone_departure(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (is_numbered(book)) {
            check_moved_numbers(catalog, book, out);
            continue;
        }
        if (book.is_reference && book.design != nullptr) {
            Kinship kinship(catalog, book);
            for (const Entries& family : book.families) {
                check_family(kinship, family, out);
            }
        }
    }
}

} // namespace evcheck
