#include "validator/numbered/pairing.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"

#include <algorithm>

namespace evcheck {
namespace {

std::vector<std::uint64_t> codes_of(const Entry& entry) {
    std::vector<std::uint64_t> codes = entry.event->other_events;
    codes.push_back(entry.code[Field::event]);
    return codes;
}

/// The entries of the name, as far from the first as any real table is long.
Entries entries_of_name(const Book& book, NameId name) {
    constexpr std::size_t reach = 2000;
    Entries found;
    if (const Entry* first = book.find(name)) {
        const std::span<const Entry> rest(first, book.entries.data() + book.entries.size());
        for (const Entry& entry : rest.first(std::min(rest.size(), reach))) {
            if (entry.name == name) {
                found.push_back(&entry);
            }
        }
    }
    return found;
}

const Entry* sharing_a_code(const Entries& entries, const Entry& entry) {
    const auto found = std::ranges::find_if(
        entries, [&](const Entry* other) { return share_a_code(*other, entry); });
    return found == entries.end() ? nullptr : *found;
}

/// Some table gives the event both codes.
bool are_alternatives(const Platform& platform, const Entry& a, const Entry& b) {
    return std::ranges::any_of(platform.books, [&](const Book* book) {
        const Entries named = entries_of_name(*book, a.name);
        return sharing_a_code(named, a) != nullptr && sharing_a_code(named, b) != nullptr;
    });
}

} // namespace

bool is_numbered(const Book& book) {
    return book.is_core && hardware::has_numbered_events(book.cpus.front());
}

std::string numbered_key(const Book& book, std::string_view key) {
    std::string usual(key);
    for (const DataRow& row : hardware::facts_for("own_names.txt", book.cpus.front())) {
        if (row.text("source") == book.info().name && key.starts_with(row.text("its prefix"))) {
            usual.replace(0, row.text("its prefix").size(), row.text("the usual one"));
        }
    }
    return hardware::target_of(book.cpus.front()).plain_name(std::move(usual));
}

bool share_a_code(const Entry& a, const Entry& b) {
    const std::vector<std::uint64_t> others = codes_of(b);
    return std::ranges::any_of(codes_of(a), [&](std::uint64_t code) {
        return std::ranges::any_of(others, [&](std::uint64_t other) {
            return hardware::select_alike(a.book->cpus.front(), code, other);
        });
    });
}

const Entry* numbered_counterpart(const Platform& platform, const Entry& entry) {
    const hardware::Target& target = hardware::target_of(entry.book->cpus.front());
    const auto is_main = [&](const Entry* each) {
        return target.plain_name(each->event->key) == each->event->key;
    };
    for (const Book* book : platform.books) {
        if (book->source == entry.book->source) {
            break;
        }
        const Entries named = entries_of_name(*book, entry.name);
        if (const Entry* same = sharing_a_code(named, entry)) {
            return same;
        }
        if (target.has_lasting_codes && !named.empty()) {
            return named.front();
        }
        // Tables number an event's further codes in their own ways.
        const auto main = std::ranges::find_if(named, is_main);
        if (main != named.end() && is_main(&entry)) {
            return are_alternatives(platform, **main, entry) ? nullptr : *main;
        }
        const auto twin = std::ranges::find(named, entry.event->key,
                                            [](const Entry* each) { return each->event->key; });
        if (twin != named.end() && !are_alternatives(platform, **twin, entry)) {
            return *twin;
        }
    }
    return nullptr;
}

bool is_backed(const Catalog& catalog, const Entry& entry) {
    return std::ranges::any_of(catalog.namesakes(entry), [&](const Entry* other) {
        return other->book->shares_a_cpu_with(*entry.book) &&
               are_independent(*other->book, *entry.book) &&
               sharing_a_code(entries_of_name(*other->book, entry.name), entry) != nullptr;
    });
}

} // namespace evcheck
