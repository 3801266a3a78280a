#include "results/report/bug_case.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/support/text.hpp"
#include "results/report/upstream.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

namespace evcheck {
namespace {

/// An offcore term goes by its own name in some places, and by its event's as well in others.
std::string entry_key(std::string_view name) {
    constexpr std::string_view offcore = "OFFCORE_RESPONSE_";
    const std::string key = name_key(name);
    return key.starts_with(offcore) ? key.substr(offcore.size()) : key;
}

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

bool covers(const Finding& finding, const SavedResult& result) {
    return result.cpu && std::ranges::count(finding.cpus, *result.cpu) > 0;
}

std::uint64_t disputed_offcore_bits(const Finding& finding) {
    std::uint64_t bits = 0;
    if (finding.picture && contains_ignoring_case(finding.picture->register_name, "offcore")) {
        for (const unsigned bit : finding.picture->disputed) {
            bits |= bit < 64 ? std::uint64_t{1} << bit : 0;
        }
    }
    return bits;
}

bool names_entry(const BugCase& bug, const Claim& claim) {
    const std::string key = entry_key(claim.event);
    return claim.source == to_string(bug.recipient) &&
           std::ranges::any_of(bug.finding.events,
                               [&](const std::string& name) { return entry_key(name) == key; });
}

/// A count says nothing about which counters an event may use, or whether it is precise.
bool is_about_encoding(const Finding& finding) {
    // A caller that makes its own findings may leave the aspect to the rule.
    return finding.aspect == Aspect::encoding && rule_info(finding.rule).aspect == Aspect::encoding;
}

/// A measurement of another version of the table may be of another encoding.
bool is_of_same_version(const Finding& finding, const Claim& claim) {
    return std::ranges::none_of(finding.evidence, [&](const Evidence& item) {
        return item.source == claim.source && item.table == claim.table &&
               item.version != claim.version;
    });
}

bool is_about(const BugCase& bug, const Claim& claim, const CpuId& cpu) {
    // A count of DRAM reads tests who answered, and not the names of the requests.
    const std::uint64_t tested_bits = claim.raw.config1 & ~offcore_request_mask(cpu);
    const bool uses_disputed_bit = claim.source == to_string(bug.recipient) &&
                                   (tested_bits & disputed_offcore_bits(bug.finding)) != 0;
    return is_about_encoding(bug.finding) && is_of_same_version(bug.finding, claim) &&
           (uses_disputed_bit || names_entry(bug, claim));
}

/// The decided and inconclusive checks of one claim on one model.
struct ClaimRecord {
    const Claim* claim = nullptr;
    std::vector<Measurement> measurements;

    const SavedResult& first_result() const { return *measurements.front().result; }

    const Measurement* first_with(Verdict verdict) const {
        const auto found = std::ranges::find_if(
            measurements, [&](const Measurement& item) { return item.check->verdict == verdict; });
        return found == measurements.end() ? nullptr : &*found;
    }
};

std::string identity_of(const Claim& claim, const SavedResult& result) {
    return fmt::format("{} {} {} {} {}", claim.source, result.cpu ? to_string(*result.cpu) : "",
                       entry_key(claim.event), claim.raw.config, claim.raw.config1);
}

std::map<std::string, ClaimRecord> records_by_claim(const ReportInputs& inputs) {
    std::map<std::string, ClaimRecord> records;
    for (const SavedResult& result : inputs.results) {
        for (const Check& check : result.checks) {
            if (check.verdict == Verdict::skipped) {
                continue;
            }
            for (const Claim& claim : check.claims) {
                records.try_emplace(identity_of(claim, result), ClaimRecord{&claim})
                    .first->second.measurements.push_back({&result, &check});
            }
        }
    }
    return records;
}

void add_measurements(const ClaimRecord& record, BugCase& bug) {
    bug.measurements.insert(bug.measurements.end(), record.measurements.begin(),
                            record.measurements.end());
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

BugCase case_from_failure(const std::string& identity, const ClaimRecord& record, Source source,
                          const std::map<std::string, ClaimRecord>& records) {
    const Claim& claim = *record.claim;
    const auto [result, check] = *record.first_with(Verdict::fail);
    BugCase bug{.recipient = source, .is_measured_only = true};
    add_measurements(record, bug);
    Finding& finding = bug.finding;
    finding.id = finding_id("measured", identity);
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

    for (const auto& [other_identity, other] : records) {
        const Check& theirs = *other.measurements.front().check;
        if (&other == &record || other.first_result().cpu != result->cpu ||
            theirs.quantity != check->quantity) {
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
    // Without an encoding that passes, the machine or the reference may be at fault instead.
    const bool event_is_odd = check->odd_one_out == Party::core && !check->experimental;
    bug.is_question = finding.expected.empty() && !event_is_odd;
    return bug;
}

/// Adds the checks of the rival encodings: those of the same quantity, and of the witnesses.
void add_rivals(const std::map<std::string, ClaimRecord>& records, BugCase& bug) {
    std::set<std::string> quantities;
    for (const Measurement& measurement : bug.measurements) {
        quantities.insert(measurement.check->quantity);
    }
    for (const auto& [identity, record] : records) {
        if (!covers(bug.finding, record.first_result()) || !is_about_encoding(bug.finding)) {
            continue;
        }
        const Claim& claim = *record.claim;
        const bool is_witness =
            std::ranges::any_of(bug.finding.evidence, [&](const Evidence& item) {
                return item.source == claim.source &&
                       entry_key(item.event) == entry_key(claim.event);
            });
        if ((is_witness && is_of_same_version(bug.finding, claim)) ||
            quantities.contains(record.measurements.front().check->quantity)) {
            add_measurements(record, bug);
        }
    }
    std::set<const Check*> seen;
    std::erase_if(bug.measurements,
                  [&](const Measurement& item) { return !seen.insert(item.check).second; });
    std::ranges::stable_partition(bug.measurements, [](const Measurement& item) {
        return item.check->verdict == Verdict::fail;
    });
}

/// Hardware can settle an open question, and can cast doubt on an error.
void weigh(const ClaimRecord& record, BugCase& bug) {
    const bool failed = record.first_with(Verdict::fail) != nullptr;
    const bool passed = record.first_with(Verdict::pass) != nullptr;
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
    const std::size_t from_lint = bugs.size();

    const std::map<std::string, ClaimRecord> records = records_by_claim(inputs);
    for (const auto& [identity, record] : records) {
        bool is_explained = false;
        for (BugCase& bug : std::span(bugs).first(from_lint)) {
            if (covers(bug.finding, record.first_result()) &&
                is_about(bug, *record.claim, *record.first_result().cpu)) {
                add_measurements(record, bug);
                if (names_entry(bug, *record.claim)) {
                    weigh(record, bug);
                }
                is_explained = true;
            }
        }
        const Measurement* failure = record.first_with(Verdict::fail);
        const std::optional<Source> source = parse_source(record.claim->source);
        if (failure != nullptr && !is_explained && source && find_upstream(*source) != nullptr &&
            !is_inherited(source_info(*source), *failure->check)) {
            bugs.push_back(case_from_failure(identity, record, *source, records));
            weigh(record, bugs.back());
        }
    }
    for (BugCase& bug : bugs) {
        add_rivals(records, bug);
    }
    return bugs;
}

} // namespace evcheck
