// Entries that are declared to be one event, or have one name, are encoded differently.
#include "validator/equivalence.hpp"
#include "validator/rule.hpp"

#include <cstring>

namespace evcheck {
namespace {

/// Intel writes "[This event is alias to NAME]".
std::string_view described_alias(const Event& event) {
    constexpr const char* phrase = "alias to ";
    // Quicker than find(), which would stop at each 'a' of all descriptions.
    const char* found = std::strstr(event.description.c_str(), phrase);
    if (found == nullptr) {
        return {};
    }
    std::string_view name = found + std::strlen(phrase);
    name = name.substr(0, name.find_first_of(" ],"));
    return name.substr(0, name.find_last_not_of('.') + 1);
}

bool differ(const Entry& a, const Entry& b) {
    return compare_entries(a, b).likeness == Likeness::different;
}

void report(const Entry& entry, const Entry& other, Severity severity, std::string message,
            Observations& out) {
    Observation& observation = out.add({&entry, &other}, severity, std::move(message));
    observation.found = fmt::format("{} against {}", describe_difference(entry.code, other.code),
                                    describe_difference(other.code, entry.code));
    observation.fix =
        "Give both the same encoding. If they are different events, rename one or drop the alias.";
}

} // namespace

void check_alias_mismatch(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        for (const Entry& entry : book.entries) {
            const Event& event = *entry.event;
            const Entry& first = *book.find(entry.name);
            // A tool's configuration reuses its names from screen to screen.
            if (&first != &entry && first.event->name == event.name &&
                book.info().authority != Authority::user && differ(first, entry)) {
                report(entry, first, Severity::warning,
                       fmt::format("{} is defined twice, with different encodings.", event.name),
                       out);
            }
            const std::string_view alias =
                book.is_vendor() ? described_alias(event) : std::string_view();
            const Entry* target = alias.empty() ? nullptr : catalog.find(book, name_key(alias));
            if (target != nullptr && differ(*target, entry)) {
                report(entry, *target, Severity::warning,
                       fmt::format("{} is declared an alias of {}, but is encoded differently.",
                                   event.name, target->event->name),
                       out);
            }
        }
    }
}

} // namespace evcheck
