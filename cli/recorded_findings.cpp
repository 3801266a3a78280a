#include "cli/recorded_findings.hpp"

#include "cli/lookup_loads.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::cli {
namespace {

constexpr std::size_t most_events = 500;

/// What a code counts does not depend on how it was used.
constexpr std::string_view rules_on_meaning =
    "field-order number-base amd-event-bits fixed-placeholder other-generation core-type "
    "unknown-code dropped-bits privilege-bits ignored-config1 extra-register-code offcore-zero "
    "offcore-meaning table-defect erratum box-counter";
/// These foretell <not supported>. A row with a count shows that they do not apply.
constexpr std::string_view rules_on_refusal =
    "generic-unsupported precise-counting precise-level no-pebs refused-bits uncore-process "
    "uncore-modifier missing-pmu ibs";

bool is_among(const Finding& finding, std::string_view rules) {
    return std::ranges::count(words(rules), finding.rule) != 0;
}

} // namespace

RecordedFindings::RecordedFindings(const Database& database, const CpuId& cpu, LoadRequest request)
    : explainer_(database, cpu, {}, [all = std::move(request)] { return load_all_cpus(all); }) {}

std::vector<Finding> RecordedFindings::explain(const std::vector<std::string>& specs,
                                               bool is_of_a_task) {
    std::vector<std::string> command{"perf", "stat"};
    if (!is_of_a_task) {
        command.emplace_back("-a");
    }
    for (const std::string& spec : specs) {
        command.insert(command.end(), {"-e", spec});
    }
    command.emplace_back("WORKLOAD");
    try {
        return explainer_.explain(commands::parse_perf_command(command)).findings;
    } catch (const UsageError&) {
        return {}; // perf prints whatever a name= term says
    }
}

std::vector<Finding> RecordedFindings::about(Result& result) {
    const bool is_of_a_task = !result.target.empty() && !contains(result.target, "system wide") &&
                              !contains(result.target, "CPU(s) ");
    std::vector<Finding> findings;
    std::vector<std::string> multiplexed;
    for (const Count& count : result.counts) {
        const bool is_refused = count.state == CountState::not_supported;
        if (seen_.contains({count.event, is_refused})) {
            continue;
        }
        if (seen_.size() == most_events) {
            result.notes.push_back(
                fmt::format("Only the first {} events were checked for mistakes.", most_events));
            break;
        }
        seen_.emplace(count.event, is_refused);
        if (count.state == CountState::multiplexed) {
            multiplexed.push_back(count.event);
        }
        // The output does not show groups, so each event is taken alone.
        for (Finding& finding : explain({count.event}, is_of_a_task)) {
            if (is_among(finding, rules_on_meaning) ||
                (is_refused && is_among(finding, rules_on_refusal))) {
                finding.location = Location{result.file, count.line};
                findings.push_back(std::move(finding));
            }
        }
    }
    if (multiplexed.size() > 1) {
        std::ranges::copy_if(explain(multiplexed, is_of_a_task), std::back_inserter(findings),
                             [](const Finding& finding) { return finding.rule == "multiplexing"; });
    }
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
}

} // namespace evcheck::cli
