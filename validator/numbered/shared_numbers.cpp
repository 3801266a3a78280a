#include "validator/bounded.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

bool may_be_one_event(const Entry& a, const Entry& b) {
    return a.name == b.name || !a.event->alias_of.empty() || !b.event->alias_of.empty() ||
           (!a.event->description.empty() && a.event->description == b.event->description);
}

} // namespace

void check_shared_numbers(const Catalog& catalog, const Book& book, Observations& out) {
    for (const Entry& entry : book.entries) {
        const auto same = bounded(book.with_code(entry.code));
        const Entry& first = *same.front();
        if (&first == &entry || !entry.event->encodable || !first.event->encodable ||
            may_be_one_event(first, entry)) {
            continue;
        }
        // Tools keep old names beside the vendor's, and do not always mark them.
        const bool contrast = names_contrast(first.event->key, entry.event->key);
        if (!book.is_vendor() && !contrast) {
            continue;
        }
        const bool is_meant = is_backed(catalog, first) && is_backed(catalog, entry);
        Observation& observation =
            out.add({&first, &entry}, is_meant ? Severity::note : Severity::warning,
                    fmt::format("{} and {} have the same code, and are not marked as aliases.",
                                first.event->name, entry.event->name));
        observation.found = describe(Field::event, entry.code[Field::event]);
        observation.fix = "Give each its own code, or mark them as aliases.";
    }
}

} // namespace evcheck
