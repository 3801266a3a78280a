// Siblings share one encoding, and nothing says that they are aliases.
#include "validator/hints.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

namespace evcheck {
namespace {

/// Entries that say of themselves that they repeat another, or whose code is not the whole story.
bool may_repeat(const Entry& entry) {
    const Event& event = *entry.event;
    return !entry.is_programmable || !event.encodable || event.deprecated ||
           !event.alias_of.empty() || entry.is_offcore || !event.filter.empty() ||
           event.name == event.family || hints_at(event, Hint::alias) ||
           hints_at(event, Hint::deprecated) || hints_at(event, Hint::derived);
}

/// Another table gives the two names one encoding as well.
bool are_equal_elsewhere(const Catalog& catalog, const Entry& a, const Entry& b) {
    return std::ranges::any_of(catalog.namesakes(a), [&](const Entry* other) {
        const Entry* twin = other->book->find(b.name);
        const bool is_another_witness =
            are_independent(*other->book, *a.book) || other->book->design != a.book->design;
        return is_another_witness && twin != nullptr && twin->code == other->code;
    });
}

/// ALL equals the only part that there is.
bool is_union_of_one(const Entry& entry) {
    return entry.event->key.ends_with("_ALL") &&
           entry.book->with_event(entry.code[Field::event]).size() ==
               entry.book->with_code(entry.code).size();
}

/// libpfm4 completes each umask with the defaults of the other groups, so two defaults meet.
bool meet_by_defaults(const Event& a, const Event& b) {
    return a.libpfm && b.libpfm &&
           !(a.libpfm->companions.empty() && b.libpfm->companions.empty()) &&
           (a.libpfm->listed_umask != b.libpfm->listed_umask ||
            a.libpfm->companions != b.libpfm->companions);
}

bool are_aliases(const Catalog& catalog, const Entry& a, const Entry& b) {
    const Event& one = *a.event;
    const Event& other = *b.event;
    const bool has_one_description =
        !one.description.empty() && one.description == other.description;
    const bool is_precise_form = one.pebs != other.pebs &&
                                 (one.key.starts_with(other.key) || other.key.starts_with(one.key));
    const bool is_abbreviated = one.key.starts_with(other.key)
                                    ? one.key.find('_', other.key.size()) == std::string::npos
                                    : other.key.starts_with(one.key) &&
                                          other.key.find('_', one.key.size()) == std::string::npos;
    return a.name == b.name || is_abbreviated || is_union_of_one(a) || is_union_of_one(b) ||
           has_one_description || is_precise_form || are_equal_elsewhere(catalog, a, b);
}

/// `same` holds the siblings of one family with one code.
void check_siblings(const Catalog& catalog, const Entries& same, Observations& out) {
    Entries clashing{same.front()};
    bool contrast = false;
    for (const Entry* entry : std::span(same).subspan(1)) {
        if (meet_by_defaults(*same.front()->event, *entry->event)) {
            continue;
        }
        const bool contrasts = names_contrast(same.front()->event->key, entry->event->key);
        if (contrasts || !are_aliases(catalog, *same.front(), *entry)) {
            clashing.push_back(entry);
            contrast = contrast || contrasts;
        }
    }
    if (clashing.size() < 2) {
        return;
    }
    const std::string& first = clashing[0]->event->name;
    const std::string& second = clashing[1]->event->name;
    // Without descriptions, a second or third name for an event cannot be told from a mistake.
    // The vendor's uncore tables often keep an old name beside the new one.
    const Book& book = *clashing[0]->book;
    const bool is_described =
        !clashing[0]->event->description.empty() && !clashing[1]->event->description.empty();
    Observation& observation = out.add(
        clashing,
        contrast || (is_described && (book.is_core || !book.is_vendor())) ||
                clashing.size() > threshold::most_second_names.value
            ? Severity::warning
            : Severity::note,
        clashing.size() == 2
            ? fmt::format("{} and {} have the same encoding, and are not marked as aliases.", first,
                          second)
            : fmt::format("{} entries of one family have the same encoding, among them {} and {}.",
                          clashing.size(), first, second));
    if (clashing.size() > 2) {
        observation.headline =
            fmt::format("{}, {} and others have the same encoding", first, second);
    }
    observation.found = describe(clashing[0]->code);
    observation.fix = "Give each its own encoding, or mark them as aliases.";
}

} // namespace

void check_duplicate_encoding(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (is_numbered(book)) {
            check_shared_numbers(catalog, book, out);
            continue;
        }
        for (auto run = book.by_code.begin(); run != book.by_code.end();) {
            const auto end = std::find_if(run, book.by_code.end(), [&](const Entry* entry) {
                return entry->code != (*run)->code;
            });
            std::map<std::string_view, Entries> families;
            for (const Entry* entry : std::span(run, end - run > 1 ? end : run)) {
                if (!may_repeat(*entry)) {
                    families[entry->event->family].push_back(entry);
                }
            }
            for (const auto& [family, same] : families) {
                check_siblings(catalog, same, out);
            }
            run = end;
        }
    }
}

} // namespace evcheck
