#include "validator/rule.hpp"

#include "validator/hints.hpp"
#include "validator/rule_thresholds.hpp"

namespace evcheck {

std::optional<Majority> majority_of(const std::vector<std::uint64_t>& values) {
    // Boyer and Moore's vote.
    Majority leader;
    for (const std::uint64_t value : values) {
        if (leader.count == 0) {
            leader.value = value;
        }
        leader.count = value == leader.value ? leader.count + 1 : leader.count - 1;
    }
    leader.count = static_cast<std::size_t>(std::ranges::count(values, leader.value));
    return leader.count * 2 > values.size() ? std::optional(leader) : std::nullopt;
}

std::optional<Majority> majority_of(const Entries& entries, Field field) {
    std::vector<std::uint64_t> values;
    values.reserve(entries.size());
    for (const Entry* entry : entries) {
        if (entry->is_programmable) {
            values.push_back(entry->code[field]);
        }
    }
    return majority_of(values);
}

bool is_whole(const Entry& entry) {
    return std::ranges::count(phrases_for(Hint::whole), entry.member) != 0;
}

bool has_placeholder(const Entry& entry) {
    // Knights Corner has no fixed counters, and a real event with code 0.
    const Book& book = *entry.book;
    const bool has_fixed_counters =
        book.design != nullptr ? book.design->fixed_counters != 0 : book.is_vendor();
    return has_fixed_counters && book.is_core && book.cpus.front().vendor == Vendor::intel &&
           entry.code[Field::event] == 0 && entry.is_programmable && entry.event->encodable;
}

Severity for_broken_pattern(const Entry& entry) {
    return entry.book->is_core && entry.book->info().authority == Authority::vendor
               ? Severity::warning
               : Severity::note;
}

std::size_t fewest_users(OffcorePart part) {
    return part == OffcorePart::request ? threshold::fewest_request_users.value
                                        : threshold::fewest_response_users.value;
}

Severity unless_confirmed(const Catalog& catalog, const Entry& entry) {
    return catalog.is_confirmed(entry) ? Severity::note : Severity::warning;
}

} // namespace evcheck
