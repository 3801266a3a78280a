// An entry's event code differs from the one that its siblings share.
#include "validator/hints.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

namespace evcheck {
namespace {

/// The event code that an entry's own table gives to another family.
const Entry* owner_of_code(const Entry& entry) {
    const auto same_event = entry.book->with_event(entry.code[Field::event]);
    for (const Entry* other : {same_event.front(), same_event.back()}) {
        if (other->event->family != entry.event->family) {
            return other;
        }
    }
    return nullptr;
}

void check_strays(const Catalog& catalog, const Entries& family, Observations& out) {
    const auto usual = majority_of(family, Field::event);
    if (!usual || usual->count < 2 || (usual->value == 0 && family.front()->book->is_core)) {
        return;
    }
    std::map<std::uint64_t, std::size_t> uses;
    for (const Entry* entry : family) {
        ++uses[entry->code[Field::event]];
    }
    for (const Entry* entry : family) {
        const std::uint64_t event = entry->code[Field::event];
        if (event == usual->value || event == 0 || !entry->is_programmable ||
            !entry->event->encodable || hints_at(*entry->event, Hint::derived)) {
            continue;
        }
        // A family may span two codes. Then the second has several entries and no other owner.
        const Entry* owner = owner_of_code(*entry);
        if (uses[event] > 1 && (owner == nullptr ||
                                uses[event] * threshold::rarest_second_code.value > usual->count)) {
            continue;
        }
        // An entry that bears the bare name of the family may be an event of its own.
        const bool is_bare = entry->event->name == entry->event->family;
        out.add(*entry, is_bare ? Severity::note : unless_confirmed(catalog, *entry),
                fmt::format("{} has event {}{}, but {} other entries of its family have event {}.",
                            entry->event->name, hex(event),
                            owner == nullptr
                                ? ""
                                : fmt::format(", which belongs to {}", owner->event->family),
                            usual->count, hex(usual->value)))
            .expect(entry->code.with(Field::event, usual->value));
    }
}

} // namespace

void check_stray_code(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        for (const Entries& family : book.families) {
            check_strays(catalog, family, out);
        }
    }
}

} // namespace evcheck
