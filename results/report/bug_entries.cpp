#include "results/report/bug_entries.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/report/upstream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

namespace evcheck {
namespace {

constexpr std::size_t most_with_full_path = 4;
/// Beyond this, entries that need the same change share a line.
constexpr std::size_t most_listed_singly = 20;
constexpr std::size_t most_per_source = 4;

/// Values by key, with the keys in the order in which they first came.
template <typename Key, typename Value>
class Groups {
public:
    void add(const Key& key, Value value) {
        const auto [place, is_new] = places_.try_emplace(key, groups_.size());
        if (is_new) {
            groups_.emplace_back(key, std::vector<Value>{});
        }
        groups_[place->second].second.push_back(std::move(value));
    }
    const auto& all() const { return groups_; }

private:
    std::map<Key, std::size_t> places_;
    std::vector<std::pair<Key, std::vector<Value>>> groups_;
};

using Entries = std::vector<const Evidence*>;

/// "found umask 0x4, expected umask 0x40", for each suspect that has a right value.
std::map<const Evidence*, std::string> changes_of(const BugCase& bug) {
    const auto key = [](const auto& entry) {
        return std::tuple(entry.table, entry.event, entry.location ? entry.location->line : 0);
    };
    std::map<decltype(key(Evidence{})), Groups<std::vector<CpuId>, const Correction*>> by_entry;
    for (const Correction& correction : bug.finding.corrections) {
        // To allow an event on no counter is no value that a table could take.
        if (correction.field != Field::counters || correction.new_value != 0) {
            by_entry[key(correction)].add(correction.cpus, &correction);
        }
    }
    std::map<const Evidence*, std::string> changes;
    for (const Evidence* entry : bug.suspects()) {
        // An entry that serves several models may need another value on each.
        const auto& by_models = by_entry[key(*entry)].all();
        std::vector<std::string> clauses;
        for (const auto& [cpus, corrections] : by_models) {
            std::vector<std::string> found;
            std::vector<std::string> right;
            for (const Correction* each : corrections) {
                // A table that lists no counters allows them all.
                found.push_back(each->field == Field::counters && each->old_value == 0
                                    ? "any counter"
                                    : describe(each->field, each->old_value));
                right.push_back(describe(each->field, each->new_value));
            }
            clauses.push_back(fmt::format("found {}, {} {}{}", join(found, " and "),
                                          !bug.finding.source ? "the other table has"
                                          : bug.is_question   ? "suggested"
                                                              : "expected",
                                          join(right, " and "),
                                          by_models.size() > 1 ? " on " + describe(cpus) : ""));
        }
        if (!clauses.empty()) {
            changes[entry] = join(clauses, "; ");
        }
    }
    return changes;
}

unsigned line_of(const Evidence& entry) {
    return entry.location ? entry.location->line : 0;
}

/// Enough to tell the tables of one report apart.
std::string short_table(const Evidence& entry) {
    const std::string path = upstream_path(entry);
    return path.empty() || contains(entry.table, "/") ? entry.table
                                                      : path.substr(path.rfind('/') + 1);
}

/// The path in the project's repository, unless a mail would have to break it.
std::string full_table(const Evidence& entry) {
    constexpr std::size_t longest = 62;
    const std::string path = upstream_path(entry);
    return path.empty() || path.size() > longest ? short_table(entry) : path;
}

using TableName = std::string (*)(const Evidence&);

/// "a.txt:3, b.txt:7". Without `name_of`, "lines 3, 7".
std::string places_of(const Entries& entries, TableName name_of) {
    std::vector<std::string> places;
    for (const Evidence* entry : entries) {
        const std::string table = name_of != nullptr ? name_of(*entry) : "";
        const std::string line = line_of(*entry) == 0 ? "" : std::to_string(line_of(*entry));
        const std::string place =
            fmt::format("{}{}{}", table, table.empty() || line.empty() ? "" : ":", line);
        if (!place.empty() && std::ranges::count(places, place) == 0) {
            places.push_back(place);
        }
    }
    if (name_of != nullptr || places.empty()) {
        return join(places, ", ");
    }
    return (places.size() == 1 ? "line " : "lines ") + join(places, ", ");
}

/// The entry's text without its table and its full stop, since the place is to follow, and without
/// the consequences that the finding's message has given.
std::string sentence_of(const Evidence& entry, const Finding& finding) {
    std::string text = entry.text;
    if (const std::size_t stop = text.find(". ");
        stop != std::string::npos && contains(finding.message, text.substr(stop))) {
        text.resize(stop);
    }
    if (const std::string lead = fmt::format("{} in {} ", entry.event, entry.table);
        text.starts_with(lead)) {
        text.replace(0, lead.size(), entry.event + ' ');
    }
    return text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

/// Equal for statements that differ only in the entry's name and line.
std::string pattern_of(const std::string& statement, const Evidence& entry) {
    const std::string rest = replace_all(statement, fmt::format("line {},", line_of(entry)), "");
    return rest.starts_with(entry.event) ? rest.substr(entry.event.size()) : rest;
}

std::string with_places(std::string_view text, std::string_view places) {
    return places.empty() ? fmt::format("{}.", text) : fmt::format("{} ({}).", text, places);
}

std::size_t count_names(const Entries& entries) {
    std::set<std::string_view> names;
    for (const Evidence* entry : entries) {
        names.insert(entry->event);
    }
    return names.size();
}

} // namespace

std::size_t count_entries(const BugCase& bug) {
    const Entries suspects = bug.suspects();
    return suspects.empty() ? bug.finding.events.size() : count_names(suspects);
}

std::size_t count_corrected_entries(const BugCase& bug) {
    Entries corrected;
    for (const auto& [entry, change] : changes_of(bug)) {
        corrected.push_back(entry);
    }
    return count_names(corrected);
}

void add_entries(const BugCase& bug, Letter& letter) {
    const Entries suspects = bug.suspects();
    if (suspects.empty()) {
        letter.item("Entries", join(bug.finding.events, ", "));
        return;
    }
    const bool is_one_table = std::ranges::all_of(suspects, [&](const Evidence* entry) {
        return entry->table == suspects.front()->table &&
               full_table(*entry) == full_table(*suspects.front());
    });
    const bool has_lines = line_of(*suspects.front()) != 0;
    const TableName name_of = suspects.size() <= most_with_full_path && has_lines ? full_table
                              : is_one_table                                      ? nullptr
                                                                                  : short_table;
    std::map<const Evidence*, std::string> changes = changes_of(bug);
    Groups<std::string, const Evidence*> by_statement;
    for (const Evidence* entry : suspects) {
        const std::string& change = changes[entry];
        by_statement.add(change.empty() ? sentence_of(*entry, bug.finding)
                                        : fmt::format("{}: {}", entry->event, change),
                         entry);
    }
    const auto& statements = by_statement.all();
    if (statements.size() == 1 && contains(bug.finding.message, statements.front().first)) {
        letter.item(suspects.size() == 1 ? "Place" : "Places",
                    has_lines ? places_of(suspects, name_of) : "");
        return;
    }
    letter.heading(bug.finding.aspect == Aspect::metric ? "The places"
                   : count_names(suspects) == 1         ? "The entry"
                                                        : "The entries");
    Groups<std::string, std::string> by_change;
    Groups<std::string, const Entries*> by_pattern;
    for (const auto& [statement, entries] : statements) {
        std::string change = changes[entries.front()];
        if (statements.size() <= most_listed_singly) {
            letter.item("", with_places(statement, places_of(entries, name_of)));
            continue;
        }
        if (change.empty()) {
            by_pattern.add(pattern_of(statement, *entries.front()), &entries);
            continue;
        }
        if (!is_one_table) {
            std::vector<std::string> tables;
            for (const Evidence* entry : entries) {
                tables.push_back(short_table(*entry));
            }
            change += ", in " + join(tables, ", ");
        }
        change.front() = to_upper(change.front());
        by_change.add(change, entries.front()->event);
    }
    for (const auto& [change, names] : by_change.all()) {
        letter.item(change, join(names, ", "));
    }
    for (const auto& [pattern, alike] : by_pattern.all()) {
        const Entries& first = *alike.front();
        letter.item(
            "", with_places(sentence_of(*first.front(), bug.finding), places_of(first, name_of)));
        std::vector<std::string> names;
        for (const Entries* entries : std::span(alike).subspan(1)) {
            names.push_back(entries->front()->event);
        }
        letter.item("The same holds for", join(names, ", "));
    }
}

void add_other_evidence(const BugCase& bug, Letter& letter) {
    const Entries suspects = bug.suspects(); // in the order of the evidence
    Groups<std::string, const Evidence*> by_source;
    for (const Evidence& evidence : bug.finding.evidence) {
        if (!std::ranges::binary_search(suspects, &evidence)) {
            by_source.add(evidence.source, &evidence);
        }
    }
    if (!by_source.all().empty()) {
        letter.heading("Other evidence");
    }
    // In a finding without corrections, these entries are all that gives the right values.
    const bool gives_values = bug.finding.corrections.empty() && !bug.finding.expected.empty();
    for (const auto& [source, entries] : by_source.all()) {
        const std::string name = witness_name(source);
        for (std::size_t i = 0; i < entries.size() && (gives_values || i < most_per_source); ++i) {
            const Evidence& entry = *entries[i];
            const std::string place = places_of({&entry}, full_table);
            const std::string text =
                with_places(sentence_of(entry, bug.finding),
                            contains(entry.text, short_table(entry) + ':') ? "" : place);
            letter.item(text.starts_with(name + ' ') ? ""
                        : entry.version.empty()
                            ? name
                            : fmt::format("{}, table version {}", name, entry.version),
                        text);
        }
    }
}

} // namespace evcheck
