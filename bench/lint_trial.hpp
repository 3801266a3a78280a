// Alters entries of a loaded database, and asks whether lint notices.
#pragma once

#include "eventdb/layout.hpp"
#include "validator/lint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace evcheck::bench {

inline Database load_all(std::vector<std::string> paths, std::vector<Source> sources = {}) {
    return load_database(
        {.paths = std::move(paths), .sources = std::move(sources), .all_cpus = true});
}

/// Puts the entries back as they were when it goes out of scope.
class Alterations {
public:
    Alterations() = default;
    Alterations(const Alterations&) = delete;
    Alterations& operator=(const Alterations&) = delete;
    ~Alterations() {
        for (; !events_.empty(); events_.pop_back()) {
            *events_.back().first = std::move(events_.back().second);
        }
        for (; !terms_.empty(); terms_.pop_back()) {
            terms_.back().first->value = terms_.back().second;
        }
    }

    Event& edit(Event& event) { return *events_.emplace_back(&event, event).first; }

    void set_encoding(Event& event, const Encoding& encoding) {
        edit(event).encoding = encoding;
        event.raw = pack(encoding, builtin_pmu(event.table->cpus.front(), event.pmu));
    }

    void set_value(OffcoreTerm& term, std::uint64_t value) {
        terms_.emplace_back(&term, term.value);
        term.value = value;
    }

private:
    std::vector<std::pair<Event*, Event>> events_;
    std::vector<std::pair<OffcoreTerm*, std::uint64_t>> terms_;
};

inline std::set<std::string> finding_ids(const Database& database) {
    std::set<std::string> ids;
    for (const Finding& finding : lint(database).findings) {
        if (finding.severity != Severity::note) {
            ids.insert(finding.id);
        }
    }
    return ids;
}

/// The warnings and errors whose ids are not among `known`.
inline std::vector<Finding> new_findings(const Database& database,
                                         const std::set<std::string>& known) {
    std::vector<Finding> findings = lint(database).findings;
    std::erase_if(findings, [&](const Finding& each) {
        return each.severity == Severity::note || known.contains(each.id);
    });
    return findings;
}

/// Whether a finding names the entry on one of its CPUs, and does not blame another source.
inline bool is_reported(const std::vector<Finding>& findings, const Event& event) {
    return std::ranges::any_of(findings, [&](const Finding& finding) {
        return finding.source.value_or(event.source()) == event.source() &&
               std::ranges::find_first_of(finding.cpus, event.table->cpus) != finding.cpus.end() &&
               std::ranges::find(finding.events, event.name) != finding.events.end();
    });
}

struct Score {
    unsigned hits = 0;
    unsigned trials = 0;

    void add(bool hit) {
        hits += hit ? 1U : 0U;
        ++trials;
    }
};

inline void print_score(std::string_view label, const Score& score) {
    fmt::print("  {:<44}{:>6} of {:<6}{:>6.1f}%\n", label, score.hits, score.trials,
               score.trials == 0 ? 0.0 : 100.0 * score.hits / score.trials);
}

/// Counts the seeded faults that lint caught, in all and by kind.
class Scoreboard {
public:
    explicit Scoreboard(bool shows_misses) : shows_misses_(shows_misses) {}

    /// `altered` are the entries of one fault. It also counts under each of `labels`.
    void add(const std::vector<Finding>& findings, const std::vector<const Event*>& altered,
             std::string_view fault, std::vector<std::string> labels = {}) {
        const bool caught = std::ranges::any_of(
            altered, [&](const Event* event) { return is_reported(findings, *event); });
        labels.insert(labels.end(), {"all", fmt::format("fault: {}", fault)});
        for (const std::string& label : labels) {
            scores_[label].add(caught);
        }
        ++trials_;
        if (!caught && shows_misses_) {
            fmt::print("  missed: {} {}: {}\n", altered[0]->table->name, altered[0]->name, fault);
        }
    }

    std::size_t trials() const { return trials_; }

    void print() const {
        for (const auto& [label, score] : scores_) {
            print_score(label, score);
        }
    }

private:
    bool shows_misses_;
    std::size_t trials_ = 0;
    std::map<std::string, Score> scores_;
};

} // namespace evcheck::bench
