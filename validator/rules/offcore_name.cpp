// An offcore value is at odds with what the rest of its table means by the parts of its name.
#include "eventdb/extra_registers.hpp"
#include "validator/offcore_terms.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// What a book, and evcheck's own layout, say that one name means.
struct Meaning {
    const NamedTerm* listed = nullptr;
    const NamedTerm* usual = nullptr;
    std::optional<std::uint64_t> layout; // 0 once it is known to have no such name
};

using Meanings = std::map<std::pair<OffcorePart, std::string>, Meaning>;

std::string_view part_name(OffcorePart part) {
    return part == OffcorePart::request ? "request" : "response";
}

/// The value that the name should have, and who says so. Nothing if the evidence is thin.
std::optional<std::pair<std::uint64_t, std::string>> verdict(const Meaning& meaning,
                                                             OffcorePart part) {
    const std::size_t users = meaning.usual != nullptr ? meaning.usual->entries.size() : 0;
    // From Ice Lake on, one response name has several values, by the kind of request.
    if (users >= fewest_users(part)) {
        return std::pair(meaning.usual->value, fmt::format("{} other entries have", users));
    }
    if (part == OffcorePart::request && meaning.listed != nullptr) {
        return std::pair(meaning.listed->value, std::string("the matrix file has"));
    }
    if (meaning.layout.value_or(0) != 0) {
        return std::pair(*meaning.layout, std::string("the register's layout has"));
    }
    return std::nullopt;
}

bool check_part(const Catalog& catalog, const Entry& entry, OffcorePart part, std::uint64_t mask,
                const std::string& name, const Meaning& meaning, Observations& out) {
    const auto expected = verdict(meaning, part);
    const std::uint64_t value = entry.code[Field::extra];
    if (!expected || expected->first == (value & mask) ||
        (part == OffcorePart::response && catalog.is_confirmed(entry))) {
        return false;
    }
    const bool is_certain =
        part == OffcorePart::request && expected->first != 0 && meaning.layout == expected->first;
    Observation& observation = out.add(
        entry, is_certain ? Severity::error : Severity::warning,
        fmt::format("{} has {} bits {}, but {} {} for {}.", entry.event->name, part_name(part),
                    hex(value & mask), expected->second, hex(expected->first), name));
    observation.expect(entry.code.with(Field::extra, (value & ~mask) | expected->first)).cause =
        name;
    if (meaning.usual != nullptr && meaning.usual->value == expected->first) {
        observation.cite(*meaning.usual->entries.front());
    }
    return true;
}

/// Where all entries agree against the matrix, the matrix row is the one to look at.
void check_matrix(const Meanings& meanings, Observations& out) {
    for (const auto& [key, meaning] : meanings) {
        if (meaning.listed == nullptr || meaning.usual == nullptr ||
            meaning.usual->entries.size() < 2 || meaning.listed->value == meaning.usual->value) {
            continue;
        }
        const NamedTerm& row = *meaning.listed;
        Observation& observation =
            out.add(*row.table, row.line, row.name, Severity::warning,
                    fmt::format("The matrix gives the {} {} the value {}, but {} entries use {}.",
                                part_name(row.part), row.name, hex(row.value),
                                meaning.usual->entries.size(), hex(meaning.usual->value)));
        observation.cite(*meaning.usual->entries.front()).cause = "matrix";
        observation.expect(Field::extra, row.value, meaning.usual->value).identity = hex(row.value);
    }
}

/// The bit that evcheck's layout has under this name, or 0.
std::uint64_t request_bit(const Book& book, std::string_view name) {
    const std::string key = offcore_term_key(name);
    for (const OffcoreBit& bit : offcore_bits(book.cpus.front(), book.pmu)) {
        if (bit.group == OffcoreGroup::request && offcore_term_key(bit.name) == key) {
            return std::uint64_t{1} << bit.bit;
        }
    }
    return 0;
}

void check_book(const Catalog& catalog, const Book& book, Observations& out) {
    Meanings meanings;
    for (const NamedTerm& term : book.offcore_terms) {
        Meaning& meaning = meanings[{term.part, name_key(term.name)}];
        (term.is_listed ? meaning.listed : meaning.usual) = &term;
    }

    check_matrix(meanings, out);
    const std::uint64_t requests = offcore_part_mask(book, OffcorePart::request);
    for (const Entry& entry : book.entries) {
        const auto name = split_offcore_name(entry);
        if (!name) {
            continue;
        }
        Meaning& request = meanings[{OffcorePart::request, name->request}];
        if (!request.layout) {
            request.layout = request_bit(book, name->request);
        }
        if (!check_part(catalog, entry, OffcorePart::request, requests, name->request, request,
                        out)) {
            check_part(catalog, entry, OffcorePart::response, ~requests, name->response,
                       meanings[{OffcorePart::response, name->response}], out);
        }
    }
}

} // namespace

void check_offcore_name(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (book.is_core && book.is_vendor()) {
            check_book(catalog, book, out);
        }
    }
}

} // namespace evcheck
