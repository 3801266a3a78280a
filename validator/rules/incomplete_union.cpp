// An entry named ALL or ANY lacks umask bits that its parts have.
#include "validator/bounded.hpp"
#include "validator/rule.hpp"

#include <bit>

namespace evcheck {
namespace {

/// What the names of a union's parts start with: "LD_BLOCKS_" for LD_BLOCKS.ALL.
std::optional<std::string_view> union_prefix(const Entry& entry) {
    const std::string_view key = entry.event->key;
    if (entry.event->name == entry.event->family ||
        !(key.ends_with("_ALL") || key.ends_with("_ANY"))) {
        return std::nullopt;
    }
    return key.substr(0, key.size() - 3);
}

bool is_plain_event(const Entry& entry) {
    return entry.code.is_plain() && entry.is_programmable && entry.event->encodable &&
           !entry.event->deprecated;
}

void check_union(const Catalog& catalog, const Entry& whole, std::uint64_t single_bits,
                 std::span<const Entry* const> candidates, Observations& out) {
    const std::uint64_t umask = whole.code[Field::umask];
    std::uint64_t part_bits = 0;
    const Entry* left_out = nullptr;
    for (const Entry* part : bounded(candidates)) {
        if (part == &whole || !is_plain_event(*part) ||
            part->code[Field::event] != whole.code[Field::event]) {
            continue;
        }
        const std::uint64_t bits = part->code[Field::umask];
        part_bits |= std::has_single_bit(bits) ? bits : 0;
        left_out = std::has_single_bit(bits) && (bits & umask) == 0 ? part : left_out;
    }
    // A union with a bit of its own, or with none, is a separate signal and not a sum.
    if (left_out == nullptr || (umask & part_bits) == 0 || std::has_single_bit(umask) ||
        catalog.is_confirmed(whole)) {
        return;
    }
    // A bit of an entry that is no part shows a mistake. Else the rest may be filters, or left out
    // on purpose.
    const std::uint64_t foreign = umask & ~part_bits & single_bits;
    Observation& observation = out.add(
        whole, foreign != 0 ? Severity::warning : for_broken_pattern(whole),
        fmt::format("{} does not cover its part {}.", whole.event->name, left_out->event->name));
    observation.cite(*left_out);
    if (observation.severity != Severity::note) {
        observation.expect(whole.code.with(Field::umask, (umask & ~foreign) | part_bits));
    }
}

} // namespace

void check_incomplete_union(const Catalog& catalog, Observations& out) {
    const auto key_of = [](const Entry* entry) { return std::string_view(entry->event->key); };
    for (const Book& book : catalog.books()) {
        for (const Entries& family : book.families) {
            std::uint64_t single_bits = 0;
            for (const Entry* entry : family) {
                const std::uint64_t umask = entry->code[Field::umask];
                single_bits |= is_plain_event(*entry) && std::has_single_bit(umask) ? umask : 0;
            }
            Entries sorted;
            for (const Entry* whole : family) {
                const auto prefix = is_plain_event(*whole) ? union_prefix(*whole) : std::nullopt;
                if (!prefix) {
                    continue;
                }
                if (sorted.empty()) {
                    sorted = family;
                    std::ranges::sort(sorted, {}, key_of);
                }
                const auto parts =
                    std::ranges::equal_range(sorted, *prefix, {}, [&](const Entry* entry) {
                        return key_of(entry).substr(0, prefix->size());
                    });
                check_union(catalog, *whole, single_bits, {parts.begin(), parts.end()}, out);
            }
        }
    }
}

} // namespace evcheck
