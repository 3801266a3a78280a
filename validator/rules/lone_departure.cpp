// An entry departs from the value that related models share. For the newest CPUs, which no other
// source covers, this is the only second opinion.
#include "validator/equivalence.hpp"
#include "validator/offcore_terms.hpp"
#include "validator/relatives.hpp"
#include "validator/rule.hpp"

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
    Kinship(const Catalog& catalog, const Book& book)
        : catalog_(catalog), book_(book),
          request_mask_(book.is_core ? offcore_part_mask(book, OffcorePart::request) : 0) {}

    Relatives relatives_of(const Entry& entry) {
        Relatives relatives = relatives_among(entry, catalog_.namesakes(entry));
        return relatives.empty() ? relatives_among(entry, renamed(entry)) : relatives;
    }

    std::optional<Departure> departure(const Entry& entry, const Relatives& relatives) {
        const bool neighbours_agree =
            agrees(entry, relatives.earlier) || agrees(entry, relatives.later);
        if (relatives.peers.empty()) {
            return neighbours_agree ? std::nullopt : from_neighbours(entry, relatives);
        }
        const Entry& peer = *relatives.peers.front();
        const bool peer_is_the_odd_one = relatives.peers.size() == 1 && neighbours_agree &&
                                         !agrees(peer, relatives.earlier) &&
                                         !agrees(peer, relatives.later);
        if (agrees(entry, relatives.peers) || peer_is_the_odd_one ||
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
        // A second source for this very CPU outweighs other generations. The first design of a
        // line has no past to depart from, and a copy is judged only where both sides agree.
        if (catalog_.is_confirmed(entry) && has_second_source(entry)) {
            return std::nullopt;
        }
        if (!is_between && (!book_.is_vendor() || witnesses.empty())) {
            return std::nullopt;
        }
        const Code expected = expected_code(entry, *witnesses.front());
        return Departure{&entry, std::move(witnesses), expected};
    }

    bool has_second_source(const Entry& entry) const {
        return std::ranges::any_of(catalog_.namesakes(entry), [&](const Entry* other) {
            return other->code == entry.code &&
                   are_independent(other->book->source, book_.source) &&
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
            return (!is_one_dialect || entry.is_programmable() != other->is_programmable()) &&
                   compare_entries(*other, entry).likeness != Likeness::different;
        });
    }

    /// Offcore responses follow the uncore, which differs even between models with one core.
    Code expected_code(const Entry& entry, const Entry& relative) {
        if (!entry.is_offcore || has_same_responses(*relative.book)) {
            return relative.code;
        }
        const Code& selector =
            relative.book->design == entry.book->design ? relative.code : entry.code;
        return selector.with(Field::extra,
                             (relative.code[Field::extra] & request_mask_ & 0xffffU) |
                                 (entry.code[Field::extra] & ~(request_mask_ & 0xffffU)));
    }

    bool has_same_responses(const Book& other) {
        const auto [slot, is_new] = same_responses_.try_emplace(&other, false);
        if (is_new) {
            std::size_t shared = 0;
            std::size_t equal = 0;
            for (const Entry& entry : book_.entries) {
                if (const Entry* twin = entry.is_offcore ? other.find(entry.name) : nullptr) {
                    ++shared;
                    equal += twin->code == entry.code ? 1U : 0U;
                }
            }
            slot->second = equal >= 3 && equal * 4 >= shared * 3;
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
        return found == descriptions_->end() ? Entries{} : found->second;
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
    std::uint64_t request_mask_;
    std::map<const Book*, bool> same_responses_;
    std::optional<std::unordered_map<std::string_view, Entries>> descriptions_;
};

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
        entry, is_renumbering ? Severity::note : Severity::warning,
        fmt::format("{} has {} here, but {} on {}{}.", entry.event->name,
                    describe_difference(entry.code, departure.expected),
                    describe_difference(departure.expected, entry.code), describe(cpus),
                    is_renumbering ? "; much of its family changed too, as in a redesign" : ""));
    observation.expect(departure.expected).fix = fmt::format(
        "Unless the hardware changed, give {} {}.", entry.event->name, observation.expected);
    for (const Entry* other : alike) {
        observation.cite(*other);
    }
}

void check_family(Kinship& kinship, const Entries& family, Observations& out) {
    std::vector<Departure> departures;
    std::size_t compared = 0;
    for (const Entry* entry : family) {
        const Relatives relatives =
            entry->event->encodable ? kinship.relatives_of(*entry) : Relatives{};
        if (relatives.empty()) {
            continue;
        }
        ++compared;
        if (auto departure = kinship.departure(*entry, relatives)) {
            departures.push_back(std::move(*departure));
        }
    }
    // A slip touches one entry and a swap two.
    const bool is_renumbered = departures.size() > 3 && departures.size() * 3 >= compared;
    for (const Departure& departure : departures) {
        report(departure, is_renumbered, out);
    }
}

} // namespace

void check_lone_departure(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (book.is_reference && book.design != nullptr) {
            Kinship kinship(catalog, book);
            for (const Entries& family : book.families) {
                check_family(kinship, family, out);
            }
        }
    }
}

} // namespace evcheck
