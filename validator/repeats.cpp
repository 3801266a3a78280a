#include "validator/repeats.hpp"

#include "eventdb/cpu_ranges.hpp"

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

/// An observation's entries that it has no value for, and whose value each has been given since.
using Uncorrected = std::map<const Entry*, const Observation*>;

Uncorrected uncorrected_in(const Observation& observation) {
    Uncorrected entries;
    for (const Entry* entry : observation.entries) {
        entries[entry] = nullptr;
    }
    for (const FieldChange& change : observation.changes) {
        entries.erase(change.entry);
    }
    return entries;
}

void absorb(Observation& keeper, Uncorrected& uncorrected, const Observation& other) {
    keeper.witnesses.insert(keeper.witnesses.end(), other.witnesses.begin(), other.witnesses.end());
    if (!keeper.takes_values) {
        return;
    }
    if (keeper.expected.empty() && !other.expected.empty()) {
        keeper.found = other.found;
        keeper.expected = other.expected;
        keeper.fix = other.fix;
    }
    for (FieldChange change : other.changes) {
        const auto source = uncorrected.find(change.entry);
        if (source != uncorrected.end() &&
            (source->second == nullptr || source->second == &other)) {
            source->second = &other;
            change.cpus = other.cpus;
            keeper.changes.push_back(std::move(change));
        }
    }
}

/// Keeps one observation of each fault, with the witnesses of the others.
Group drop_repeats(const Catalog& catalog, std::vector<Observations>& by_rule) {
    std::map<Severity, Group> ranked;
    for (Observations& observations : by_rule) {
        for (Observation& observation : observations.all()) {
            const bool is_inherited =
                !observation.entries.empty() && observation.aspect == Aspect::encoding &&
                std::ranges::all_of(observation.entries, &Entry::is_inherited);
            if (!is_inherited) {
                ranked[observation.severity].push_back(&observation);
            }
        }
    }

    Group kept;
    std::map<const Observation*, Uncorrected> uncorrected;
    std::map<std::pair<const Entry*, Aspect>, Group> claims;
    for (const auto& [rank, group] : ranked) {
        for (Observation* observation : group) {
            Observation* keeper = nullptr;
            bool is_explained = true;
            for (const Entry* entry : observation->entries) {
                const Group& rivals = claims[{entry, observation->aspect}];
                const auto rival = std::ranges::find_if(rivals, [&](const Observation* other) {
                    return overlap(other->cpus, observation->cpus);
                });
                keeper = rival != rivals.end() ? *rival : keeper;
                is_explained = is_explained && (rival != rivals.end() || catalog.has_echo(*entry));
            }
            if (keeper != nullptr && is_explained) {
                const auto [open, is_new] = uncorrected.try_emplace(keeper);
                if (is_new) {
                    open->second = uncorrected_in(*keeper);
                }
                // A guess lends no value to a finding.
                if (rank != Severity::note || keeper->severity == Severity::note) {
                    absorb(*keeper, open->second, *observation);
                }
                continue;
            }
            kept.push_back(observation);
            for (const Entry* entry : observation->entries) {
                claims[{entry, observation->aspect}].push_back(observation);
            }
        }
    }
    return kept;
}

/// Two observations that each take the other's entry as right say only that the two differ. The
/// first then stands for both, and blames neither.
void join_mutual(Group& kept) {
    using Place = std::tuple<std::string_view, std::string, unsigned>;
    const auto place_of = [](const Observation& observation, const Location& location) {
        return Place(observation.rule, location.file, location.line);
    };
    std::map<std::pair<Place, Place>, Observation*> pointing;
    std::erase_if(kept, [&](Observation* observation) {
        if (observation->entries.size() != 1 || observation->witnesses.empty() ||
            observation->witnesses.front().location.value_or(Location{}).line == 0) {
            return false;
        }
        const Place from = place_of(*observation, observation->entries.front()->event->location());
        const Place to =
            place_of(*observation, observation->witnesses.front().location.value_or(Location{}));
        const auto partner = pointing.find({to, from});
        if (partner == pointing.end()) {
            pointing.try_emplace({from, to}, observation);
            return false;
        }
        Observation& first = *partner->second;
        first.source_is_at_fault = false;
        first.severity = std::min(first.severity, observation->severity);
        first.other_spellings.push_back(observation->entries.front()->event->name);
        add_cpus(first.cpus, observation->cpus);
        first.changes.clear();
        first.expected.clear();
        first.fix = "Nothing shows which of the two is right. Check both against the vendor's "
                    "documentation, or measure them.";
        return true;
    });
}

/// A warning blames nobody if another one would give its witness the very value that it disputes.
void spare_doubted_references(const Group& kept) {
    std::set<std::tuple<std::string, Field, std::uint64_t>> proposed;
    for (const Observation* observation : kept) {
        for (const FieldChange& change : observation->changes) {
            if (change.entry != nullptr && change.entry->event->line != 0 &&
                observation->severity != Severity::note) {
                proposed.emplace(to_string(change.entry->event->location()), change.field,
                                 change.new_value);
            }
        }
    }
    for (Observation* observation : kept) {
        if (observation->severity != Severity::warning || observation->witnesses.empty()) {
            continue;
        }
        const Evidence& witness = observation->witnesses.front();
        if (witness.source != to_string(observation->source) &&
            std::ranges::any_of(observation->changes, [&](const FieldChange& change) {
                return proposed.contains({to_string(witness.location.value_or(Location{})),
                                          change.field, change.old_value});
            })) {
            observation->source_is_at_fault = false;
            observation->fix = check_both;
        }
    }
}

/// A stray line is no finding of its own where another finding points at it as its cause.
void drop_known_causes(Group& kept) {
    std::set<std::string> causes;
    for (const Observation* observation : kept) {
        if (observation->location && !observation->entries.empty()) {
            causes.insert(to_string(*observation->location));
        }
    }
    std::erase_if(kept, [&](const Observation* observation) {
        return observation->severity != Severity::error && observation->entries.empty() &&
               observation->aspect == Aspect::syntax &&
               causes.contains(
                   to_string(observation->subjects.front().location.value_or(Location{})));
    });
}

/// An entry that serves several models is as wrong on each that wants the same value for it.
void share_certainty(const Group& kept) {
    const auto key_of_change = [](const Observation* observation) {
        return std::tuple(observation->rule, observation->entries, observation->expected);
    };
    std::set<decltype(key_of_change(nullptr))> certain;
    for (Observation* observation : kept) { // the errors come first
        if (observation->entries.empty() || observation->expected.empty() ||
            !observation->source_is_at_fault) {
            continue;
        }
        if (observation->severity == Severity::error) {
            certain.insert(key_of_change(observation));
        } else if (certain.contains(key_of_change(observation))) {
            observation->severity = Severity::error;
        }
    }
}

} // namespace

void add_cpus(std::vector<CpuId>& cpus, const std::vector<CpuId>& more) {
    cpus.insert(cpus.end(), more.begin(), more.end());
    sort_unique(cpus);
}

bool overlap(const std::vector<CpuId>& a, const std::vector<CpuId>& b) {
    return std::ranges::find_first_of(a, b) != a.end();
}

Group distinct_observations(const Catalog& catalog, std::vector<Observations>& by_rule) {
    Group kept = drop_repeats(catalog, by_rule);
    join_mutual(kept);
    spare_doubted_references(kept);
    drop_known_causes(kept);
    share_certainty(kept);
    return kept;
}

} // namespace evcheck
