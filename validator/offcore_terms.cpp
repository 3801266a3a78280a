#include "validator/offcore_terms.hpp"

#include "eventdb/extra_registers.hpp"
#include "validator/respellings.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

void add_unlisted(const Book& book, OffcorePart part, std::vector<NamedTerm>& terms) {
    std::map<std::string, Entries> by_name;
    for (const Entry& entry : book.entries) {
        if (const auto name = split_offcore_name(entry)) {
            by_name[part == OffcorePart::request ? name->request : name->response].push_back(
                &entry);
        }
    }
    const std::uint64_t mask = offcore_part_mask(book, part);
    for (auto& [name, entries] : by_name) {
        std::vector<std::uint64_t> values;
        values.reserve(entries.size());
        for (const Entry* entry : entries) {
            values.push_back(entry->code[Field::extra] & mask);
        }
        if (const auto majority = majority_of(values)) {
            std::erase_if(entries, [&](const Entry* entry) {
                return (entry->code[Field::extra] & mask) != majority->value;
            });
            const Event& first = *entries.front()->event;
            terms.push_back({offcore_term_key(name), name, part, majority->value, first.table,
                             first.line, entries});
        }
    }
}

} // namespace

std::optional<OffcoreName> split_offcore_name(const Entry& entry) {
    if (!entry.is_offcore || entry.book->info().lists_offcore_blocks ||
        entry.code[Field::extra] == 0) {
        return std::nullopt;
    }
    std::string name = to_upper(entry.event->name);
    if (contains(name, "=")) {
        name = replace_all(replace_all(name, ":REQUEST=", "."), ":RESPONSE=", ".");
    }
    const std::size_t first = name.find('.');
    const std::size_t second = first == std::string::npos ? first : name.find('.', first + 1);
    if (second == std::string::npos) {
        return std::nullopt;
    }
    std::ranges::replace(name, '.', '_');
    return OffcoreName{name.substr(first + 1, second - first - 1), name.substr(second + 1)};
}

std::uint64_t offcore_part_mask(const Book& book, OffcorePart part) {
    const std::uint64_t requests = offcore_request_mask(book.cpus.front(), book.pmu);
    return part == OffcorePart::request ? requests : ~requests;
}

std::string offcore_term_key(std::string_view name) {
    static const std::vector<Respelling> respellings = read_respellings("offcore_words.txt");
    std::string key = fmt::format("_{}_", common_key(name_key(name)));
    for (const auto& [from, to] : respellings) {
        if (contains(key, from)) {
            key = replace_all(key, from, to);
        }
    }
    return key.substr(1, key.size() - 2);
}

std::vector<NamedTerm> offcore_terms_of(const Book& book) {
    std::vector<NamedTerm> terms;
    if (!book.is_core) {
        return terms;
    }
    for (const Table* table : book.tables) {
        for (const OffcoreTerm& term : table->offcore_terms) {
            terms.push_back({offcore_term_key(term.name),
                             term.name,
                             term.part,
                             term.value & offcore_part_mask(book, term.part),
                             table,
                             term.line,
                             {},
                             true});
        }
    }
    add_unlisted(book, OffcorePart::request, terms);
    add_unlisted(book, OffcorePart::response, terms);
    return terms;
}

} // namespace evcheck
