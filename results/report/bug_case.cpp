#include "results/report/bug_case.hpp"

#include "eventdb/support/text.hpp"
#include "results/report/measured_claims.hpp"
#include "results/report/upstream.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

/// Where nobody is known to be wrong, the question goes to whoever keeps the copy, not the vendor.
std::optional<Source> recipient_of(const Finding& finding) {
    if (finding.source) {
        return find_upstream(*finding.source) != nullptr ? finding.source : std::nullopt;
    }
    std::optional<Source> recipient;
    for (const Evidence& evidence : finding.evidence) {
        const auto source = parse_source(evidence.source);
        if (source && find_upstream(*source) == nullptr && &evidence == &finding.evidence.front()) {
            return std::nullopt; // the user's own file departs from the public ones
        }
        if (source && find_upstream(*source) != nullptr) {
            if (!source_info(*source).is_vendor()) {
                return source;
            }
            recipient = recipient.value_or(*source);
        }
    }
    return recipient;
}

Evidence evidence_from(const Claim& claim, const Check& check) {
    const std::string subject = parse_source(claim.source)
                                    ? fmt::format("{} in {}", claim.event, claim.table)
                                    : fmt::format("Its own encoding for {}", check.quantity);
    return {.source = claim.source,
            .text =
                fmt::format("{} is config {}{}.", subject, hex(claim.raw.config),
                            claim.raw.config1 != 0 ? ", config1 " + hex(claim.raw.config1) : ""),
            .table = claim.table,
            .version = claim.version,
            .event = claim.event,
            .pmu = check.pmu,
            .raw = claim.raw,
            .location = parse_source(claim.source) ? claim.location : std::nullopt};
}

/// Where one table is generated from another, the fix belongs in that one.
bool is_inherited(const SourceInfo& source, const Check& check) {
    return source.is_generated() &&
           std::ranges::count(check.claims, to_string(source.origin), &Claim::source) > 0;
}

BugCase case_from_failure(const MeasuredClaim& record, Source source,
                          const MeasuredClaims& claims) {
    const Claim& claim = *record.claim;
    const auto [result, check] = *record.first_with(Verdict::fail);
    BugCase bug{.recipient = source, .is_measured_only = true};
    Finding& finding = bug.finding;
    finding.id = finding_id("measured", record.identity());
    finding.rule = to_string(check->experiment);
    finding.severity = Severity::error;
    finding.source = source;
    if (result->cpu) {
        finding.cpus = {*result->cpu};
    }
    finding.events = {claim.event};
    finding.location = claim.location;
    finding.message = fmt::format("In a measurement, {} did not count {}.", claim.event,
                                  check->quantity.empty() ? "what its name says" : check->quantity);
    finding.found = check->event;
    finding.evidence = {evidence_from(claim, *check)};
    finding.evidence.front().is_faulty = true;

    for (const MeasuredClaim& other : claims.all()) {
        const Check& theirs = *other.measurements.front().check;
        if (&other == &record || other.cpu != result->cpu || theirs.quantity != check->quantity) {
            continue;
        }
        finding.evidence.push_back(evidence_from(*other.claim, theirs));
        const Measurement* pass = other.first_with(Verdict::pass);
        if (pass != nullptr && other.first_with(Verdict::fail) == nullptr &&
            finding.expected.empty()) {
            finding.expected = pass->check->event;
            finding.fix =
                fmt::format("Use the encoding that passed the same check: {}.", finding.expected);
        }
    }
    // A result that names no model is about no finding's.
    bug.measurements = record.cpu ? claims.bearing_on(finding) : record.measurements;
    // Without an encoding that passes, the machine or the reference may be at fault instead.
    const bool event_is_odd = check->odd_one_out == Party::core && !check->experimental;
    bug.is_question = finding.expected.empty() && !event_is_odd;
    return bug;
}

/// Hardware can settle an open question, and can cast doubt on an error.
void weigh(const MeasuredClaim& record, BugCase& bug) {
    const bool failed = record.first_with(Verdict::fail) != nullptr;
    const bool passed = record.first_with(Verdict::pass) != nullptr;
    bug.failed_a_check = bug.failed_a_check || failed;
    if (passed && (failed || bug.finding.events.size() == 1)) {
        bug.is_question = true;
    } else if (failed && !bug.finding.expected.empty()) {
        bug.is_question = false;
    }
}

} // namespace

std::vector<const Evidence*> BugCase::suspects() const {
    return faulty_entries(finding, to_string(recipient));
}

bool BugCase::is_suspect(const Evidence& evidence) const {
    return std::ranges::count(suspects(), &evidence) != 0;
}

std::vector<BugCase> gather_bug_cases(const ReportInputs& inputs) {
    std::vector<BugCase> bugs;
    for (const Finding& finding : inputs.findings) {
        const std::optional<Source> recipient = recipient_of(finding);
        if (recipient && finding.severity != Severity::note &&
            !inputs.command_line_ids.contains(finding.id)) {
            bugs.push_back(
                {finding, *recipient, finding.severity != Severity::error || !finding.source});
        }
    }

    const MeasuredClaims claims(inputs);
    std::set<const MeasuredClaim*> explained;
    for (BugCase& bug : bugs) {
        bug.measurements = claims.bearing_on(bug.finding);
        for (const MeasuredClaim* record : claims.testing(bug.finding)) {
            if (record->claim->source == to_string(bug.recipient)) {
                weigh(*record, bug);
                explained.insert(record);
            }
        }
    }
    for (const MeasuredClaim& record : claims.all()) {
        const Measurement* failure = record.first_with(Verdict::fail);
        const std::optional<Source> source = parse_source(record.claim->source);
        if (failure != nullptr && !explained.contains(&record) && source &&
            find_upstream(*source) != nullptr &&
            !is_inherited(source_info(*source), *failure->check)) {
            bugs.push_back(case_from_failure(record, *source, claims));
            weigh(record, bugs.back());
        }
    }
    return bugs;
}

} // namespace evcheck
