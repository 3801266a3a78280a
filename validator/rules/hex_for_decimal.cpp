// A decimal number was written down as hexadecimal, or the reverse.
#include "validator/rule.hpp"
#include "validator/thresholds.hpp"

namespace evcheck {
namespace {

/// In families such as CYCLE_ACTIVITY the counter mask repeats the umask.
void check_repeated_umask(const Entries& family, Observations& out) {
    const auto repeats = std::ranges::count_if(family, [](const Entry* entry) {
        return entry->code[Field::cmask] > 1 &&
               entry->code[Field::cmask] == entry->code[Field::umask];
    });
    for (const Entry* entry : family) {
        const std::uint64_t umask = entry->code[Field::umask];
        if (repeats >= 2 && is_in_other_base(entry->code[Field::cmask], umask)) {
            out.add(*entry, Severity::error,
                    fmt::format("{} has its cmask in the wrong base: in this family the cmask "
                                "equals the umask, which is {} ({} in decimal).",
                                entry->event->name, hex(umask), umask))
                .expect(entry->code.with(Field::cmask, umask));
        }
    }
}

} // namespace

void check_hex_for_decimal(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (!book.is_core) {
            continue;
        }
        for (const Entry& entry : book.entries) {
            const auto threshold = named_threshold(entry);
            if (threshold && is_in_other_base(threshold->encoded, threshold->named)) {
                out.add(entry, Severity::error,
                        fmt::format(
                            "{} has its threshold in the wrong base: it encodes {} ({}), not {}.",
                            entry.event->name, threshold->encoded, hex(threshold->encoded),
                            threshold->named))
                    .expect(threshold->corrected);
            }
        }
        for (const Entries& family : book.families) {
            check_repeated_umask(family, out);
        }
    }
}

} // namespace evcheck
