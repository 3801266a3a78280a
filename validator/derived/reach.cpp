#include "validator/derived/reach.hpp"

#include "eventdb/cpu_ranges.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::derived {
namespace {

bool is_about(const Evidence& faulty, const Use& use) {
    if (use.entry == nullptr) {
        return faulty.location && faulty.location->file == use.reference.sheet->path;
    }
    // A table that is generated from the faulty one has inherited the fault if it has the value.
    const SourceInfo& source = source_info(use.entry->source());
    const bool is_heir = faulty.source == to_string(source.origin) && faulty.raw == use.entry->raw;
    // A table may define a name twice, and a formula uses only one of the two.
    const bool is_on_line = !faulty.location || faulty.location->line == use.entry->line;
    return is_heir || (faulty.source == source.name && faulty.table == use.entry->table->name &&
                       (faulty.pmu.empty() || faulty.pmu == use.entry->pmu) && is_on_line);
}

std::vector<Place> users_of(const Finding& finding, const Uses& uses) {
    std::vector<Place> users;
    std::set<Place> seen;
    const auto add = [&](std::string_view name, const auto& is_meant) {
        const auto found = uses.find(name);
        for (std::size_t i = 0; found != uses.end() && i < found->second.size(); ++i) {
            const Use& use = found->second[i];
            if (is_meant(use) && seen.insert(use.user).second) {
                users.push_back(use.user);
            }
        }
    };
    for (const Evidence& evidence : finding.evidence) {
        if (evidence.is_faulty) {
            add(evidence.event, [&](const Use& use) { return is_about(evidence, use); });
        }
    }
    for (std::size_t depth = 0, done = 0; depth < max_reference_depth; ++depth) {
        for (const std::size_t end = users.size(); done < end; ++done) {
            const Place user = users[done];
            add(user.definition->name, [&](const Use& use) { return use.reference == user; });
        }
    }
    return users;
}

bool concerns(const Finding& finding, const Place& place) {
    const auto is_own = [&](const Evidence& item) {
        return item.is_faulty && item.event == place.definition->name && item.location &&
               item.location->file == place.sheet->path;
    };
    // PAPI's one file has a preset of the name for each model.
    const bool is_on_model = std::ranges::any_of(
        finding.cpus, [&](const CpuId& cpu) { return place.sheet->covers(cpu); });
    return (is_on_model && std::ranges::any_of(finding.evidence, is_own)) ||
           std::ranges::any_of(finding.reaches, [&](const Reached& reached) {
               return reached.source == place.sheet->source &&
                      reached.name == place.definition->name &&
                      std::ranges::any_of(
                          reached.cpus, [&](const CpuId& cpu) { return place.sheet->covers(cpu); });
           });
}

std::string reach_sentence(const std::map<std::pair<Source, Kind>, std::set<std::string>>& names,
                           Severity severity) {
    constexpr std::size_t most_named = 8;
    std::vector<std::string> parts;
    parts.reserve(names.size());
    for (const auto& [sort, own] : names) {
        parts.push_back(fmt::format("{}'s {}{} {}", source_info(sort.first).title,
                                    to_string(sort.second), own.size() == 1 ? "" : "s",
                                    some_of({own.begin(), own.end()}, most_named)));
    }
    return fmt::format(" This {} {}.", severity == Severity::error ? "spoils" : "may spoil",
                       join(parts, "; and "));
}

} // namespace

Uses uses_of(Binder& binder, const std::vector<Place>& places) {
    Uses uses;
    for (const Place& place : places) {
        for (const Input& input : place.definition->inputs) {
            const Bound& bound = binder.bind(place, input);
            for (const Event* entry : bound.entries) {
                uses[entry->name].push_back({place, entry});
            }
            if (bound.outcome == Outcome::reference) {
                uses[bound.reference.definition->name].push_back({place, nullptr, bound.reference});
            }
        }
    }
    return uses;
}

void add_reach(const Uses& uses, std::vector<Finding>& findings) {
    for (Finding& finding : findings) {
        // A wrong list of counters, or a wrong mark of precision, changes no count.
        if (finding.severity == Severity::note || finding.aspect == Aspect::counters ||
            finding.aspect == Aspect::precision) {
            continue;
        }
        std::map<std::pair<Source, std::string>, std::vector<CpuId>> reached;
        std::map<std::pair<Source, Kind>, std::set<std::string>> names;
        for (const auto& [sheet, definition] : users_of(finding, uses)) {
            for (const CpuId& cpu : finding.cpus) {
                if (sheet->covers(cpu)) {
                    reached[{sheet->source, definition->name}].push_back(cpu);
                    names[{sheet->source, sheet->kind}].insert(definition->name);
                }
            }
        }
        for (auto& [user, cpus] : reached) {
            sort_unique(cpus);
            finding.reaches.push_back({user.first, user.second, std::move(cpus)});
        }
        if (!names.empty()) {
            finding.message += reach_sentence(names, finding.severity);
        }
    }
}

std::vector<Finding> defects_of(const std::vector<Place>& places,
                                const std::vector<Finding>& findings) {
    std::vector<Finding> defects;
    std::ranges::copy_if(findings, std::back_inserter(defects), [&](const Finding& finding) {
        return finding.severity != Severity::note &&
               std::ranges::any_of(places,
                                   [&](const Place& place) { return concerns(finding, place); });
    });
    return defects;
}

} // namespace evcheck::derived
