// Event code 0 selects no core event: it only stands for a fixed counter.
#include "validator/rule.hpp"

namespace evcheck {

void check_fixed_placeholder(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        for (const Pair& pair : platform.disagreements) {
            const bool is_vendor = pair.reference->book->is_vendor();
            const Entry& wrong = is_vendor ? *pair.copy : *pair.reference;
            const Entry& right = is_vendor ? *pair.reference : *pair.copy;
            if (!has_placeholder(wrong) || (!is_vendor && has_placeholder(right))) {
                continue;
            }
            // Without the vendor's entry, the same umask shows that the two mean one event.
            const bool is_sure = is_vendor || wrong.code[Field::umask] == right.code[Field::umask];
            Observation& observation =
                out.add(wrong, is_sure ? Severity::error : Severity::warning,
                        fmt::format("{} has the code {}. Event code 0 is a placeholder that stands "
                                    "for a fixed counter, but this event needs a general counter.",
                                    wrong.event->name, hex(wrong.code.selector())));
            observation.expect(right.code).cite(right).cpus = platform.cpus;
            observation.headline =
                fmt::format("{} has a fixed counter's placeholder code", wrong.event->name);
            observation.cause += is_vendor ? "" : " without the vendor";
        }
    }
    for (const Book& book : catalog.books()) {
        for (const Entry& entry : book.entries) {
            if (has_placeholder(entry) && entry.event->counters.kind == CounterKind::general) {
                out.add(entry, Severity::error,
                        fmt::format("{} is allowed on the general counters, but has event code 0, "
                                    "a placeholder that stands for a fixed counter.",
                                    entry.event->name))
                    .found = describe(entry.code);
            }
        }
    }
}

} // namespace evcheck
