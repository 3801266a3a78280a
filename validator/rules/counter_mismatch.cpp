// Tables for one CPU, or for one core design, allow an event on different counters.
#include "validator/identity.hpp"
#include "validator/relatives.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

#include <bit>
#include <utility>

namespace evcheck {
namespace {

bool is_stated(const Entry& entry) {
    return entry.event->counters.kind == CounterKind::general && entry.event->counters.mask != 0;
}

std::string counters_in_words(std::uint64_t mask) {
    return (std::has_single_bit(mask) ? "counter " : "counters ") + describe_bits(mask);
}

/// Without `given`, the entry may use any counter.
Observation& report(const Entry& entry, std::optional<std::uint64_t> given, const Entry& other,
                    std::string_view who, Observations& out) {
    const std::string found = given ? describe(Field::counters, *given) : "any counter";
    const std::string expected = counters_in_words(other.event->counters.mask);
    // A list that is only narrower miscounts nothing.
    const bool is_narrower = given && (*given & ~other.event->counters.mask) == 0;
    Observation& observation = out.add(entry, is_narrower ? Severity::note : Severity::warning,
                                       fmt::format("{} is allowed on {}, but {} allows it on {}.",
                                                   entry.event->name, found, who, expected),
                                       Aspect::counters);
    observation.expect(Field::counters, entry.event->counters.mask, other.event->counters.mask)
        .found = found;
    observation.identity = identity::of_counters(given);
    observation.fix = fmt::format("Allow {} on {}.", entry.event->name, expected);
    observation.witnesses.push_back(
        evidence_from(*other.event, fmt::format("{} in {} runs on {}.", other.event->name,
                                                other.event->table->name, expected)));
    return observation;
}

/// The counters that the book lets any event use.
std::uint64_t all_counters(const Book& book) {
    std::uint64_t all = 0;
    for (const Entry& entry : book.entries) {
        all |= is_stated(entry) ? entry.event->counters.mask : 0;
    }
    return all;
}

void check_platform(const Platform& platform, Observations& out) {
    const std::uint64_t all = all_counters(*platform.books.front());
    for (const auto& [reference, copy] : platform.pairs) {
        if (!is_stated(*reference) || copy->event->counters.kind != CounterKind::general ||
            reference->book != platform.books.front() ||
            reference->code.selector() != copy->code.selector()) {
            continue;
        }
        const std::uint64_t allowed = reference->event->counters.mask;
        const bool means_any = !is_stated(*copy) && copy->book->info().omits_free_counters;
        const std::uint64_t given = means_any ? all : copy->event->counters.mask & all;
        if (given == 0 || given == allowed) {
            continue;
        }
        Observation& observation = report(*copy, means_any ? std::nullopt : std::optional(given),
                                          *reference, title_of(reference->book->source), out);
        observation.cpus = platform.cpus;
        observation.cause = means_any ? "any" : fmt::format("{} {}", given, allowed);
    }
}

/// The counters follow the code, so entries with one code should have the same.
void check_same_code(const Book& book, Observations& out) {
    std::map<std::uint64_t, Entries> by_selector;
    for (const Entry& entry : book.entries) {
        // Only among those with an MSR value: other precise forms have constraints of their own.
        if (is_stated(entry) && entry.code[Field::extra] != 0) {
            by_selector[entry.code.selector()].push_back(&entry);
        }
    }
    const auto mask_of = [](const Entry* entry) { return entry->event->counters.mask; };
    for (const auto& [selector, entries] : by_selector) {
        std::vector<std::uint64_t> masks(entries.size());
        std::ranges::transform(entries, masks.begin(), mask_of);
        const auto usual = majority_of(masks);
        const auto typical =
            usual ? std::ranges::find(entries, usual->value, mask_of) : entries.end();
        for (const Entry* entry : entries) {
            if (usual && mask_of(entry) != usual->value) {
                report(
                    *entry, mask_of(entry), **typical,
                    fmt::format("the entry {}, which has the same code,", (*typical)->event->name),
                    out);
            }
        }
    }
}

/// One or two counters, or all but the first: a constraint that tends to outlive a design.
bool is_special(const Entry* entry) {
    const std::uint64_t mask = entry->event->counters.mask;
    return is_stated(*entry) &&
           entry->book->design->general_counters > threshold::most_special_counters.value &&
           (std::cmp_less_equal(std::popcount(mask), threshold::most_special_counters.value) ||
            (mask & 1U) == 0);
}

void check_relatives(const Catalog& catalog, const Entry& entry, std::uint64_t all,
                     Observations& out) {
    const Book& book = *entry.book;
    Entries alike;
    for (const Entry* other : catalog.namesakes(entry)) {
        const CoreDesign* design = other->book->design;
        if (other->book->source == book.source && design != nullptr &&
            design->generation + 1 >= book.design->generation &&
            design->generation <= book.design->generation + 1 &&
            other->code.selector() == entry.code.selector() && is_stated(*other) &&
            other->event->other_events == entry.event->other_events) {
            alike.push_back(other);
        }
    }
    Relatives relatives = relatives_among(entry, alike);
    const std::uint64_t mask = entry.event->counters.mask;
    if (!relatives.peers.empty() && std::ranges::none_of(relatives.peers, [&](const Entry* peer) {
            return peer->event->counters.mask == mask;
        })) {
        const Entry& peer = *relatives.peers.front();
        report(entry, mask, peer, peer.event->table->name + ", for the same core design,", out);
        return;
    }
    Entries& neighbours = relatives.earlier;
    neighbours.insert(neighbours.end(), relatives.later.begin(), relatives.later.end());
    if (mask == all && !neighbours.empty() && std::ranges::all_of(neighbours, is_special)) {
        Observation& observation = report(entry, std::nullopt, *neighbours.front(),
                                          neighbours.front()->event->table->name, out);
        observation.fix = "Check whether this core can really count it on any counter.";
    }
}

} // namespace

void check_counter_mismatch(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        check_platform(platform, out);
    }
    for (const Book& book : catalog.books()) {
        if (!book.is_core || !book.is_reference || !book.is_vendor() || book.design == nullptr) {
            continue;
        }
        check_same_code(book, out);
        const std::uint64_t all = all_counters(book);
        for (const Entry& entry : book.entries) {
            if (is_stated(entry)) {
                check_relatives(catalog, entry, all, out);
            }
        }
    }
}

} // namespace evcheck
