// Event and umask stand in the wrong order.
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

namespace evcheck {
namespace {

Code exchanged(const Code& code) {
    return code.with(Field::event, code[Field::umask]).with(Field::umask, code[Field::event]);
}

bool could_be_exchanged(const Entry& entry) {
    return entry.is_programmable && entry.code[Field::event] != entry.code[Field::umask];
}

Observation& report(const Entry& entry, Severity severity, std::string_view reason,
                    Observations& out) {
    return out
        .add(entry, severity,
             fmt::format("{} has event and umask in the wrong order: {}.", entry.event->name,
                         reason))
        .expect(exchanged(entry.code));
}

/// Another table for the CPU has the name, with the two exchanged.
void check_pair(const Catalog& catalog, const Platform& platform, const Pair& pair,
                Observations& out) {
    if (!could_be_exchanged(*pair.copy) ||
        exchanged(pair.copy->code).selector() != pair.reference->code.selector()) {
        return;
    }
    const bool copy_is_right = catalog.has_echo(*pair.copy) && !catalog.has_echo(*pair.reference);
    const Entry& wrong = copy_is_right ? *pair.reference : *pair.copy;
    const Entry& right = copy_is_right ? *pair.copy : *pair.reference;
    report(wrong, copy_is_right ? Severity::warning : Severity::error,
           fmt::format("{} has them the other way round", title_of(right.book->source)), out)
        .cite(right)
        .cpus = platform.cpus;
}

/// The entry's umask is the event code of all its siblings.
void check_family(const Entries& family, Observations& out) {
    const auto usual = majority_of(family, Field::event);
    if (!usual || usual->count < 2 || usual->value == 0) {
        return;
    }
    for (const Entry* entry : family) {
        // Small numbers meet by chance: a sibling with umask 1 under event 2, say.
        if (could_be_exchanged(*entry) && entry->code[Field::umask] == usual->value) {
            report(*entry,
                   usual->value > threshold::largest_chance_code.value ? Severity::error
                                                                       : Severity::warning,
                   fmt::format("the other entries of its family have event {}", hex(usual->value)),
                   out);
        }
    }
}

/// A tool's configuration has names of its own, so only the code can tell.
void check_unnamed(const Platform& platform, const Book& book, Observations& out) {
    const Book& best = *platform.books.front();
    for (const Entry& entry : book.entries) {
        const auto meant = best.with_code(exchanged(entry.code));
        if (!meant.empty() && best.find(entry.name) == nullptr && entry.is_programmable &&
            best.with_event(entry.code[Field::event]).empty()) {
            report(entry, Severity::warning,
                   fmt::format("the CPU has no event {}, and exchanging the two gives {}",
                               hex(entry.code[Field::event]), meant.front()->event->name),
                   out)
                .cite(*meant.front())
                .cpus = platform.cpus;
        }
    }
}

} // namespace

void check_field_order(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        for (const Entries& family : book.families) {
            check_family(family, out);
        }
    }
    for (const Platform& platform : catalog.platforms()) {
        for (const Pair& pair : platform.disagreements) {
            check_pair(catalog, platform, pair, out);
        }
        for (const Book* book : platform.books) {
            if (book->info().authority == Authority::user) {
                check_unnamed(platform, *book, out);
            }
        }
    }
}

} // namespace evcheck
