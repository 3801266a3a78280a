// A metric names an event that the CPU's tables lack.
#include "validator/rule.hpp"

#include <set>

namespace evcheck {
namespace {

/// The name without modifiers such as ":c1". Intel's "request=" and "response=" are part of it.
std::string event_key(std::string_view written) {
    std::string name;
    for (const std::string_view piece : split(written, ':')) {
        if (name.empty()) {
            name = piece;
        } else if (starts_with_ignoring_case(piece, "request=") ||
                   starts_with_ignoring_case(piece, "response=")) {
            name.append(":").append(piece);
        }
    }
    return name_key(name);
}

/// The books that a table's metrics draw on: its own source's, or for a tool's file the vendor's.
std::vector<const Book*> books_for(const Catalog& catalog, const Table& table) {
    std::vector<const Book*> books;
    for (const Book& book : catalog.books()) {
        const bool is_its_source =
            book.source == table.source ||
            (source_info(table.source).authority == Authority::user && book.is_vendor());
        if (is_its_source && std::ranges::find_first_of(book.cpus, table.cpus) != book.cpus.end()) {
            books.push_back(&book);
        }
    }
    return books;
}

/// An offcore event may be put together from rows of the matrix.
bool is_in_matrix(const std::vector<const Book*>& books, std::string_view key) {
    constexpr std::string_view prefix = "OFFCORE_RESPONSE_";
    if (!key.starts_with(prefix)) {
        return false;
    }
    key.remove_prefix(prefix.size());
    std::set<std::pair<OffcorePart, std::string>> terms;
    for (const Book* book : books) {
        for (const Table* table : book->tables) {
            for (const OffcoreTerm& term : table->offcore_terms) {
                terms.emplace(term.part, name_key(term.name));
            }
        }
    }
    return std::ranges::any_of(terms, [&](const auto& term) {
        return term.first == OffcorePart::request && key.starts_with(term.second + '_') &&
               terms.contains(
                   {OffcorePart::response, std::string(key.substr(term.second.size() + 1))});
    });
}

/// Whether the name could be in these books at all: not a kernel's or a tool's own event, such as
/// PERF_METRICS.RETIRING or cycles, and not an uncore event while only core files are loaded.
bool is_expected_in(const std::vector<const Book*>& books, std::string_view written,
                    std::string_view key) {
    const bool is_uncore = key.starts_with("UNC_");
    if ((!is_uncore && !contains(written, ".") && !contains(written, "request=")) ||
        key.starts_with("PERF_METRICS_")) {
        return false;
    }
    return std::ranges::any_of(books, [&](const Book* book) {
        return book->is_core != is_uncore && !book->entries.empty();
    });
}

void check_table(const Catalog& catalog, const Table& table, Observations& out) {
    const std::vector<const Book*> books = books_for(catalog, table);
    std::set<std::string_view> seen;
    for (const MetricReference& reference : table.metric_references) {
        if (!seen.insert(reference.event).second) {
            continue;
        }
        const std::string key = event_key(reference.event);
        const auto has_it = [&](const Book* book) { return catalog.find(*book, key) != nullptr; };
        if (is_expected_in(books, reference.event, key) && std::ranges::none_of(books, has_it) &&
            !is_in_matrix(books, key)) {
            const std::string name = contains(reference.event, "request=")
                                         ? reference.event
                                         : reference.event.substr(0, reference.event.find(':'));
            Observation& observation =
                out.add(table, reference.line, name, Severity::warning,
                        fmt::format("The metric {} names {}, which is not among this CPU's events.",
                                    reference.metric, name));
            observation.aspect = Aspect::metric;
            observation.fix = "Use the event's current name, or add the event.";
        }
    }
}

} // namespace

void check_metric_event(const Catalog& catalog, Observations& out) {
    for (const auto& table : catalog.database().tables()) {
        if (!table->metric_references.empty()) {
            check_table(catalog, *table, out);
        }
    }
}

} // namespace evcheck
