// Tables for one CPU, or for one core design, allow an event on different counters.
#include "validator/relatives.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

bool is_stated(const Entry& entry) {
    return entry.event->counters.kind == CounterKind::general && entry.event->counters.mask != 0;
}

Observation& report(const Entry& entry, std::string_view given, const Entry& other,
                    std::string_view who, Severity severity, Observations& out) {
    const std::string expected = describe_bits(other.event->counters.mask);
    Observation& observation = out.add(entry, severity,
                                       fmt::format("{} is allowed on {}, where {} has counters {}.",
                                                   entry.event->name, given, who, expected),
                                       Aspect::counters);
    observation.found = given;
    observation.expected = "counters " + expected;
    observation.fix = fmt::format("Allow {} on counters {}.", entry.event->name, expected);
    observation.witnesses.push_back(
        evidence_from(*other.event, fmt::format("{} in {} runs on counters {}.", other.event->name,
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
        // LIKWID names the kind of counter alone where any will do.
        const bool means_any = !is_stated(*copy) && copy->book->source == Source::likwid;
        const std::uint64_t given = means_any ? all : copy->event->counters.mask & all;
        if (given == 0 || given == allowed) {
            continue;
        }
        Observation& observation =
            report(*copy, means_any ? "any counter" : "counters " + describe_bits(given),
                   *reference, title_of(reference->book->source), Severity::warning, out);
        observation.cpus = platform.cpus;
        observation.cause = means_any ? "any" : fmt::format("{} {}", given, allowed);
    }
}

void check_peers(const Catalog& catalog, const Book& book, Observations& out) {
    for (const Entry& entry : book.entries) {
        const Entry* differing = nullptr;
        const bool is_shared =
            !is_stated(entry) ||
            std::ranges::any_of(catalog.namesakes(entry), [&](const Entry* other) {
                const bool is_peer = other->book->design == book.design &&
                                     other->book->source == book.source &&
                                     are_related(book, *other->book) && is_stated(*other) &&
                                     other->code == entry.code &&
                                     other->event->other_events == entry.event->other_events;
                differing = is_peer ? other : differing;
                return is_peer && other->event->counters.mask == entry.event->counters.mask;
            });
        if (!is_shared && differing != nullptr) {
            report(entry, "counters " + describe_bits(entry.event->counters.mask), *differing,
                   describe(differing->book->cpus) + ", with the same core,", Severity::warning,
                   out);
        }
    }
}

} // namespace

void check_counter_mismatch(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        check_platform(platform, out);
    }
    for (const Book& book : catalog.books()) {
        if (book.is_core && book.is_reference && book.is_vendor()) {
            check_peers(catalog, book, out);
        }
    }
}

} // namespace evcheck
