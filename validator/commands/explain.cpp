#include "validator/commands/explain.hpp"

#include "eventdb/hardware/target.hpp"
#include "validator/commands/coverage.hpp"
#include "validator/commands/description.hpp"
#include "validator/commands/implied_events.hpp"
#include "validator/commands/metric_rules.hpp"
#include "validator/commands/numbered_rules.hpp"
#include "validator/commands/rules.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace evcheck::commands {
namespace {

/// Repairs can uncover further problems, but never this many in a row.
constexpr unsigned most_repair_rounds = 64;

bool fails(const Finding& finding) {
    return finding.severity == Severity::error || finding.rule == "unknown-event";
}

void check_encodings(Review& review) {
    if (hardware::has_numbered_events(review.cpu)) {
        check_numbered_events(review);
        return;
    }
    constexpr std::array rules{check_amd_event_bits,  check_placeholder,  check_label,
                               check_ignored_config1, check_config_bits,  check_extra_value,
                               check_box_counter,     check_unlisted_code};
    for (const UsedEvent& event : review.events) {
        for (const Selection& selection : event.selections) {
            if (std::ranges::any_of(
                    rules, [&](EncodingRule* rule) { return rule(review, event, selection); })) {
                break;
            }
        }
    }
}

/// Mends each faulty event once, or else makes one larger change. Nothing if there is no repair.
std::optional<PerfCommand> repaired(const Review& review) {
    PerfCommand command = review.command;
    std::set<EventPlace> mended;
    const Repair* larger = nullptr;
    for (const auto& [finding, repair] : review.problems) {
        if (finding.severity == Severity::note || !repair.apply) {
            continue;
        }
        if (!repair.only) {
            larger = larger != nullptr ? larger : &repair;
        } else if (mended.insert(*repair.only).second) {
            repair.apply(command);
        }
    }
    if (mended.empty() && larger == nullptr) {
        return std::nullopt;
    }
    if (mended.empty()) {
        larger->apply(command);
    }
    return command;
}

} // namespace

bool Explanation::failed() const {
    return std::ranges::any_of(findings, fails);
}

Explainer::Explainer(const Database& database, const CpuId& cpu, MachineState machine,
                     std::function<Database()> load_all_cpus)
    : database_(database), cpu_(cpu), machine_(std::move(machine)),
      listings_(database, cpu, std::move(load_all_cpus)) {}

Review Explainer::review(const PerfCommand& command) {
    Review review{database_, cpu_,    machine_,
                  listings_, command, resolve_events(command, database_, cpu_)};
    check_syntax(review);
    check_likwid(review);
    check_metrics(review);
    if (command.mode == PerfMode::likwid) { // it programs the counters itself
        check_encodings(review);
        check_defects(review);
        return review;
    }
    check_options(review);
    check_names(review);
    check_encodings(review);
    check_defects(review);
    if (hardware::has_numbered_events(cpu_)) { // the rest is what x86's drivers do
        return review;
    }
    check_precise(review);
    check_branch_stacks(review);
    check_uncore(review);
    check_targets(review);
    check_groups(review);
    check_scheduling(review);
    return review;
}

/// Going through the text ensures that the line that is offered is the one that was checked.
PerfCommand Explainer::reread(const PerfCommand& command) const {
    return with_implied_events(parse_perf_command({to_string(command)}), database_, cpu_);
}

std::string Explainer::corrected(PerfCommand command) {
    for (unsigned round = 0; round < most_repair_rounds; ++round) {
        const Review current = review(command);
        const std::optional<PerfCommand> next = repaired(current);
        if (!next) {
            return std::ranges::any_of(current.problems, fails, &Problem::finding)
                       ? ""
                       : to_string(command);
        }
        command = reread(*next);
    }
    return "";
}

Explanation Explainer::explain(const PerfCommand& command) {
    const PerfCommand whole = with_implied_events(command, database_, cpu_);
    const Review first = review(whole);
    Explanation explanation = describe_command(first);
    explanation.unchecked = unexamined_parts(first);
    for (std::size_t at = 0; at < first.events.size(); ++at) {
        if (const auto& option = first.events[at].implied_by) {
            explanation.events.at(at).implied_by = option->empty() ? "default" : *option;
        }
    }
    describe_metrics(first, explanation.events);
    std::optional<std::string> common_fix;
    std::set<std::pair<std::string, std::string>> seen;
    for (const auto& [found, repair] : first.problems) {
        if (!seen.emplace(found.id, found.message).second) {
            continue; // an event that was given twice
        }
        Finding& finding = explanation.findings.emplace_back(found);
        if (repair.apply && finding.severity == Severity::note) {
            PerfCommand changed = whole;
            repair.apply(changed);
            finding.fix = corrected(reread(changed));
        } else if (repair.apply) {
            if (!common_fix) {
                common_fix = corrected(whole);
            }
            finding.fix = *common_fix;
        }
    }
    std::ranges::stable_sort(explanation.findings, {}, &Finding::severity);
    return explanation;
}

} // namespace evcheck::commands
