#include "validator/baseline.hpp"

#include "eventdb/support/text.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

/// The first faulty entry of each name.
std::vector<const Evidence*> marked_entries(const Finding& finding) {
    std::vector<const Evidence*> entries =
        faulty_entries(finding, finding.evidence.empty() ? "" : finding.evidence.front().source);
    std::set<std::string_view> unseen(finding.events.begin(), finding.events.end());
    std::erase_if(entries, [&](const Evidence* entry) { return unseen.erase(entry->event) == 0; });
    return entries;
}

bool is_about_formula(const Finding& finding) {
    return std::ranges::count(derived::formula_rules(), finding.rule, &derived::FormulaRule::name) >
           0;
}

/// What is said of each faulty line of a formula. If the wording changes, the id still holds.
std::set<std::string> faults_in_formula(const Finding& finding) {
    std::set<std::string> texts;
    for (const Evidence& item : finding.evidence) {
        if (item.is_faulty) {
            texts.insert(item.text);
        }
    }
    return texts;
}

/// Files with the same fault in a formula share an id, but the fault is new to a further CPU.
std::vector<std::string> ids_of(const Finding& finding) {
    if (!is_about_formula(finding) || finding.cpus.empty()) {
        return {finding.id};
    }
    std::vector<std::string> ids;
    std::ranges::transform(finding.cpus, std::back_inserter(ids), [&](const CpuId& cpu) {
        return fmt::format("{} {}", finding.id, to_string(cpu));
    });
    return ids;
}

/// One mark for each faulty entry on each CPU. None unless all of them have an encoding.
std::vector<std::string> marks_of(const Finding& finding) {
    std::vector<std::string> marks;
    if (is_about_formula(finding)) {
        for (const std::string& text : faults_in_formula(finding)) {
            for (const CpuId& cpu : finding.cpus) {
                marks.push_back(fmt::format("{} {} {} {}", finding.rule, to_string(cpu),
                                            join(finding.events, " "), text));
            }
        }
        return marks;
    }
    for (const Evidence* entry : marked_entries(finding)) {
        if (!entry->raw) {
            return {};
        }
        for (const CpuId& cpu : identity::own_cpus(entry->source, finding.cpus)) {
            marks.push_back(fmt::format("{} {} {} {} {} {:x} {:x}", finding.rule, entry->source,
                                        to_string(cpu), entry->pmu, entry->event,
                                        entry->raw->config, entry->raw->config1));
        }
    }
    return marks;
}

void remember(std::map<std::string, Severity>& known, const std::string& key, Severity severity) {
    Severity& worst = known.try_emplace(to_lower(trim(key)), severity).first->second;
    worst = std::min(worst, severity);
}

bool covers(const std::map<std::string, Severity>& known, const std::string& key,
            Severity severity) {
    const auto found = known.find(to_lower(key));
    return found != known.end() && found->second <= severity;
}

} // namespace

Baseline::Baseline(const std::vector<Finding>& accepted) {
    for (const Finding& finding : accepted) {
        for (const std::string& id : ids_of(finding)) {
            remember(by_id_, id, finding.severity);
        }
        for (const std::string& mark : marks_of(finding)) {
            remember(by_entry_, mark, finding.severity);
        }
    }
}

bool Baseline::knows(const Finding& finding) const {
    // A baseline that was written by hand may have the id alone.
    if (covers(by_id_, finding.id, finding.severity) ||
        std::ranges::all_of(ids_of(finding), [&](const std::string& id) {
            return covers(by_id_, id, finding.severity);
        })) {
        return true;
    }
    const std::vector<std::string> marks = marks_of(finding);
    return !marks.empty() && std::ranges::all_of(marks, [&](const std::string& mark) {
        return covers(by_entry_, mark, finding.severity);
    });
}

Finding stripped_for_baseline(const Finding& finding) {
    Finding stripped{.id = finding.id,
                     .rule = finding.rule,
                     .severity = finding.severity,
                     .source = finding.source,
                     .cpus = finding.cpus,
                     .events = finding.events,
                     .message = finding.message,
                     .aspect = finding.aspect};
    if (is_about_formula(finding)) {
        for (const std::string& text : faults_in_formula(finding)) {
            stripped.evidence.push_back(
                {.source = finding.evidence.front().source, .text = text, .is_faulty = true});
        }
        return stripped;
    }
    for (const Evidence* entry : marked_entries(finding)) {
        stripped.evidence.push_back(
            {.source = entry->source, .event = entry->event, .pmu = entry->pmu, .raw = entry->raw});
    }
    return stripped;
}

} // namespace evcheck
