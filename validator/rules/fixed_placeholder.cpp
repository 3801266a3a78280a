// Event code 0 selects no core event: it only stands for a fixed counter.
#include "validator/rule.hpp"

namespace evcheck {
namespace {

bool has_placeholder(const Entry& entry) {
    return entry.book->is_core && entry.book->cpus.front().vendor == Vendor::intel &&
           entry.code[Field::event] == 0 && entry.is_programmable && entry.event->encodable;
}

} // namespace

void check_fixed_placeholder(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        for (const Pair& pair : platform.disagreements) {
            if (!has_placeholder(*pair.copy) || !pair.reference->book->is_vendor()) {
                continue;
            }
            out.add(*pair.copy, Severity::error,
                    fmt::format("{} is a programmable event, yet has a fixed counter's placeholder "
                                "code {}, and so "
                                "counts that counter's event.",
                                pair.copy->event->name, hex(pair.copy->code.selector())))
                .expect(pair.reference->code)
                .cite(*pair.reference)
                .cpus = platform.cpus;
        }
    }
    for (const Book& book : catalog.books()) {
        for (const Entry& entry : book.entries) {
            if (has_placeholder(entry) && entry.event->counters.kind == CounterKind::general) {
                out.add(
                       entry, Severity::error,
                       fmt::format(
                           "{} is placed on the general counters, yet has event code 0, which only "
                           "stands for a fixed counter.",
                           entry.event->name))
                    .found = describe(entry.code);
            }
        }
    }
}

} // namespace evcheck
