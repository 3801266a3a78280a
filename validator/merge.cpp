#include "validator/merge.hpp"

#include "eventdb/support/text.hpp"
#include "validator/identity.hpp"
#include "validator/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

namespace evcheck {
namespace {

/// Beyond this, witnesses of further entries only repeat the point.
constexpr std::size_t most_witnesses = 24;

/// The uncore PMU, if it is about one. A core is the same core under any PMU's name.
std::string_view box_of(const Observation& observation) {
    const bool is_uncore =
        !observation.entries.empty() && !observation.entries.front()->book->is_core;
    return is_uncore ? observation.entries.front()->book->pmu : "";
}

std::string kind_of(const Observation& observation) {
    return fmt::format("{} {} {} {} {}",
                       observation.slip.empty() ? observation.rule : observation.slip,
                       to_string(observation.severity), to_string(observation.source),
                       observation.source_is_at_fault, box_of(observation));
}

/// The faulty names and values, whatever their order and place in the file.
std::string content_of(const Group& group) {
    std::set<std::string> parts;
    for (const Observation* observation : group) {
        for (const Entry* entry : observation->entries) {
            parts.insert(fmt::format("{} {} {}", entry->event->name, identity::of_code(entry->code),
                                     observation->identity));
        }
        for (const Evidence& subject : observation->subjects) {
            parts.insert(fmt::format("{} {}", subject.event, observation->identity));
        }
    }
    return join({parts.begin(), parts.end()}, "\n");
}

/// Adds to a finding, each name and each piece of evidence once.
class FindingBuilder {
public:
    void add_subjects(const Observation& observation) {
        add_cpus(finding_.cpus, observation.cpus);
        for (const Entry* entry : observation.entries) {
            add_faulty(state_entry(*entry));
        }
        for (const Evidence& subject : observation.subjects) {
            add_faulty(subject);
        }
        for (const FieldChange& change : observation.changes) {
            add_correction(observation, change);
        }
    }

    void add_witnesses(const Observation& observation) {
        for (const std::string& name : observation.other_spellings) {
            add_name(name);
        }
        for (const Evidence& witness : observation.witnesses) {
            witnesses_ += witnesses_ < most_witnesses && add_evidence(witness) ? 1U : 0U;
        }
    }

    Finding take() { return std::move(finding_); }

private:
    void add_faulty(Evidence evidence) {
        evidence.is_faulty = true;
        add_name(evidence.event);
        add_evidence(evidence);
    }

    void add_correction(const Observation& observation, const FieldChange& change) {
        const Evidence entry = change.entry != nullptr ? evidence_from(*change.entry->event, "")
                                                       : observation.subjects.front();
        const auto [slot, is_new] = corrections_.try_emplace(
            {key_of_entry(entry), change.field, change.new_value}, finding_.corrections.size());
        if (is_new) {
            finding_.corrections.push_back({entry.event, change.field, change.old_value,
                                            change.new_value, entry.table, entry.pmu,
                                            entry.location});
        }
        add_cpus(finding_.corrections[slot->second].cpus,
                 change.cpus.empty() ? observation.cpus : change.cpus);
    }

    static std::string key_of_entry(const Evidence& evidence) {
        return fmt::format("{} {} {}", evidence.location ? to_string(*evidence.location) : "",
                           evidence.table, evidence.event.empty() ? evidence.text : evidence.event);
    }

    void add_name(const std::string& name) {
        if (!name.empty() && names_.insert(name).second) {
            finding_.events.push_back(name);
        }
    }

    bool add_evidence(const Evidence& evidence) {
        const bool is_new = seen_.insert(key_of_entry(evidence)).second;
        if (is_new) {
            finding_.evidence.push_back(evidence);
        }
        return is_new;
    }

    Finding finding_;
    std::set<std::string> names_;
    std::set<std::string> seen_;
    std::map<std::tuple<std::string, Field, std::uint64_t>, std::size_t> corrections_;
    std::size_t witnesses_ = 0;
};

/// Observations with one cause, from every model on which they are alike.
struct RootCause {
    Group observations;
    std::size_t per_model = 0;
    std::string content;
};

std::string count_in_words(const Finding& finding) {
    std::set<std::string_view> names;
    for (const Evidence& item : finding.evidence) {
        if (item.is_faulty) {
            names.insert(item.event);
        }
    }
    return names.size() > 1 ? fmt::format(" In all, {} entries are affected.", names.size()) : "";
}

/// What to give an entry: "umask 0x4", "no PEBS flag".
std::string to_give(const Correction& correction) {
    if (correction.field == Field::precise) {
        return correction.new_value != 0 ? "the PEBS flag" : "no PEBS flag";
    }
    if (correction.field == Field::counters && std::popcount(correction.new_value) < 2) {
        return correction.new_value == 0
                   ? "no general counter"
                   : "only " + describe(correction.field, correction.new_value);
    }
    return describe(correction.field, correction.new_value);
}

/// The right values of the entries after the first, as far as a few lines can give them.
std::string fix_for_others(const Finding& finding) {
    constexpr std::size_t most_named = 3;
    std::map<std::string_view, std::set<std::string>> values;
    for (const Correction& correction : finding.corrections) {
        values[correction.event].insert(to_give(correction));
    }
    std::vector<std::string> parts;
    std::set<std::string> distinct;
    for (const std::string& name : finding.events) {
        if (const auto own = values.find(name);
            own != values.end() && name != finding.events.front()) {
            const std::string value = join({own->second.begin(), own->second.end()}, ", ");
            parts.push_back(fmt::format("{} {}", name, value));
            distinct.insert(value);
        }
    }
    if (parts.empty() || finding.fix.empty()) {
        return "";
    }
    if (parts.size() <= most_named) {
        return fmt::format(" Give {}.", join(parts, "; "));
    }
    return distinct.size() == 1
               ? fmt::format(" Give the other {} entries {}.", parts.size(), *distinct.begin())
               : fmt::format(" The other {} entries need different values; --verbose lists them.",
                             parts.size());
}

Finding make_finding(const RootCause& cause) {
    FindingBuilder builder;
    for (const Observation* observation : cause.observations) {
        builder.add_subjects(*observation);
    }
    for (const Observation* observation : cause.observations) {
        builder.add_witnesses(*observation);
    }
    Finding finding = builder.take();
    const Observation& first = *cause.observations.front();
    finding.rule = first.rule;
    finding.severity = first.severity;
    if (first.source_is_at_fault) {
        finding.source = first.source;
    }
    finding.location = first.location ? first.location : finding.evidence.front().location;
    finding.message = first.message;
    finding.aspect = first.aspect;
    // A message without further reasons is one sentence.
    finding.headline =
        first.headline.empty() ? first.message.substr(0, first.message.size() - 1) : first.headline;
    finding.found = first.found;
    finding.expected = first.expected;
    finding.fix = first.fix;
    finding.picture = first.picture;
    if (cause.per_model > 1) {
        finding.message += count_in_words(finding);
        finding.fix += finding.source && !first.location ? fix_for_others(finding) : "";
    }
    const std::vector<CpuId> cpus = identity::own_cpus(to_string(first.source), finding.cpus);
    finding.id =
        finding_id(first.rule, fmt::format("{} {} {}\n{}", to_string(first.source), box_of(first),
                                           join(to_strings(cpus), " "), cause.content));
    return finding;
}

} // namespace

std::vector<Finding> merge_observations(const Catalog& catalog, std::vector<Observations>& by_rule,
                                        const std::vector<CpuId>& cpus) {
    std::map<std::tuple<std::string, std::string, std::vector<CpuId>>, Group> groups;
    for (Observation* observation : distinct_observations(catalog, by_rule)) {
        const std::string cause = observation->slip.empty() ? observation->cause : "";
        groups[{kind_of(*observation), cause, observation->cpus}].push_back(observation);
    }
    std::map<std::string, RootCause> causes;
    for (const auto& [key, group] : groups) {
        std::string content = content_of(group);
        RootCause& cause = causes[std::get<0>(key) + content];
        cause.observations.insert(cause.observations.end(), group.begin(), group.end());
        cause.per_model = group.size();
        cause.content = std::move(content);
    }

    std::vector<Finding> findings;
    findings.reserve(causes.size());
    for (auto& [key, cause] : causes) {
        // The finding speaks of the CPUs that were asked about first.
        const auto others =
            std::ranges::stable_partition(cause.observations, [&](const Observation* each) {
                return cpus.empty() || overlap(each->cpus, cpus);
            });
        if (others.size() < cause.observations.size()) {
            findings.push_back(make_finding(cause));
        }
    }
    const auto order = [](const Finding& finding) {
        return std::tie(finding.severity, finding.location->file, finding.evidence.front().table,
                        finding.location->line, finding.id);
    };
    std::ranges::sort(findings, {}, order);
    return findings;
}

} // namespace evcheck
