#include "results/report/measured_claims.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/support/text.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace evcheck {
namespace {

/// An offcore term goes by its own name in some places, and by its event's as well in others.
std::string entry_key(std::string_view name) {
    constexpr std::string_view offcore = "OFFCORE_RESPONSE_";
    const std::string key = name_key(name);
    return key.starts_with(offcore) ? key.substr(offcore.size()) : key;
}

const Check& first_check(const MeasuredClaim& measured) {
    return *measured.measurements.front().check;
}

/// A count says nothing about which counters an event may use, or whether it is precise.
bool can_bear_on(const Finding& finding, const MeasuredClaim& measured) {
    // A caller that makes its own findings may leave the aspect to the rule.
    return measured.cpu && std::ranges::count(finding.cpus, *measured.cpu) > 0 &&
           finding.aspect == Aspect::encoding && rule_info(finding.rule).aspect == Aspect::encoding;
}

/// Another version of the table may have another encoding, and so may a hybrid's other core type.
bool is_claim_of(const Evidence& entry, const Claim& claim) {
    return entry.source == claim.source &&
           (entry.table != claim.table || entry.version == claim.version) &&
           (!entry.raw || entry.raw->config == claim.raw.config) &&
           entry_key(entry.event) == entry_key(claim.event);
}

/// The bits of the claim's config1 that its count depends on. A count of DRAM reads shows who
/// answered; it does not tell one kind of request from another.
std::uint64_t tested_bits(const MeasuredClaim& measured) {
    const std::string& pmu = first_check(measured).pmu;
    if (!first_check(measured).responses.empty()) {
        return ~std::uint64_t{0}; // counted under many workloads, with many kinds of request
    }
    const ExtraRegister* extra =
        measured.cpu ? find_extra_register(*measured.cpu, pmu, measured.claim->raw.config)
                     : nullptr;
    return extra != nullptr && extra->kind == ExtraKind::offcore
               ? ~offcore_request_mask(*measured.cpu, pmu)
               : ~std::uint64_t{0};
}

bool tests_field(const MeasuredClaim& measured, const Correction& correction) {
    if (correction.field == Field::extra) {
        return ((correction.old_value ^ correction.new_value) & tested_bits(measured)) != 0;
    }
    return correction.field != Field::counters && correction.field != Field::precise &&
           correction.field != Field::msr;
}

/// Without corrections, the picture tells what is disputed; without that, the whole encoding is.
bool tests_dispute(const MeasuredClaim& measured, const Finding& finding, const Evidence& entry) {
    bool is_corrected = false;
    for (const Correction& correction : finding.corrections) {
        if (correction.event == entry.event && correction.table == entry.table) {
            if (tests_field(measured, correction)) {
                return true;
            }
            is_corrected = true;
        }
    }
    if (is_corrected || !finding.picture) {
        return !is_corrected;
    }
    const std::uint64_t tested = tested_bits(measured);
    return std::ranges::any_of(finding.picture->disputed, [&](unsigned bit) {
        return bit < 64 && ((tested >> bit) & 1U) != 0;
    });
}

/// Whether it counted what the finding proposes for a suspect entry: that entry as another table
/// has it, or the corrected offcore value.
bool tests_alternative(const MeasuredClaim& measured, const Finding& finding) {
    const Claim& claim = *measured.claim;
    const std::string key = entry_key(claim.event);
    const bool is_quoted = std::ranges::any_of(
        finding.evidence, [&](const Evidence& entry) { return is_claim_of(entry, claim); });
    const std::uint64_t tested = tested_bits(measured);
    return std::ranges::any_of(finding.evidence, [&](const Evidence& entry) {
        const auto is_counted = [&](const Correction& correction) {
            return correction.field == Field::extra && correction.event == entry.event &&
                   tests_field(measured, correction) &&
                   ((correction.new_value ^ claim.raw.config1) & tested) == 0;
        };
        const bool is_suspect = entry.is_faulty || &entry == &finding.evidence.front();
        return is_suspect && ((is_quoted && entry_key(entry.event) == key &&
                               tests_dispute(measured, finding, entry)) ||
                              (entry.raw && entry.raw->config == claim.raw.config &&
                               std::ranges::any_of(finding.corrections, is_counted)));
    });
}

} // namespace

const Measurement* MeasuredClaim::first_with(Verdict verdict) const {
    const auto found = std::ranges::find_if(
        measurements, [&](const Measurement& item) { return item.check->verdict == verdict; });
    return found == measurements.end() ? nullptr : &*found;
}

std::string MeasuredClaim::identity() const {
    return fmt::format("{} {} {} {} {}", claim->source, cpu ? to_string(*cpu) : "",
                       entry_key(claim->event), claim->raw.config, claim->raw.config1);
}

MeasuredClaims::MeasuredClaims(const ReportInputs& inputs) {
    // A fleet repeats a few claims many times, so each spelling's identity is worked out once.
    using Spelling = std::tuple<std::uint64_t, std::uint64_t, std::optional<CpuId>,
                                std::string_view, std::string_view>;
    std::map<Spelling, MeasuredClaim*> by_spelling;
    std::map<std::string, MeasuredClaim> by_identity;
    for (const SavedResult& result : inputs.results) {
        for (const Check& check : result.checks) {
            if (check.verdict == Verdict::skipped) {
                continue;
            }
            for (const Claim& claim : check.claims) {
                MeasuredClaim*& measured = by_spelling[{claim.raw.config, claim.raw.config1,
                                                        result.cpu, claim.source, claim.event}];
                if (measured == nullptr) {
                    const MeasuredClaim fresh{&claim, result.cpu};
                    measured = &by_identity.try_emplace(fresh.identity(), fresh).first->second;
                }
                measured->measurements.push_back({&result, &check});
            }
        }
    }
    for (auto& [identity, measured] : by_identity) {
        claims_.push_back(std::move(measured));
    }
}

std::vector<const MeasuredClaim*> MeasuredClaims::testing(const Finding& finding) const {
    std::vector<const MeasuredClaim*> found;
    for (const MeasuredClaim& measured : claims_) {
        const Claim& claim = *measured.claim;
        // Where no table is known to be at fault, the entries of each are suspect.
        if (!can_bear_on(finding, measured) ||
            (finding.source && to_string(*finding.source) != claim.source)) {
            continue;
        }
        if (std::ranges::any_of(faulty_entries(finding, claim.source), [&](const Evidence* entry) {
                return is_claim_of(*entry, claim) && tests_dispute(measured, finding, *entry);
            })) {
            found.push_back(&measured);
        }
    }
    return found;
}

std::vector<Measurement> MeasuredClaims::bearing_on(const Finding& finding) const {
    std::vector<const MeasuredClaim*> bearing = testing(finding);
    std::set<std::string_view> quantities;
    for (const MeasuredClaim* measured : bearing) {
        quantities.insert(first_check(*measured).quantity);
    }
    quantities.erase("");
    for (const MeasuredClaim& measured : claims_) {
        if (can_bear_on(finding, measured) && std::ranges::count(bearing, &measured) == 0 &&
            (quantities.contains(first_check(measured).quantity) ||
             tests_alternative(measured, finding))) {
            bearing.push_back(&measured);
        }
    }
    std::vector<Measurement> measurements;
    std::set<const Check*> seen;
    for (const MeasuredClaim* measured : bearing) {
        std::ranges::copy_if(
            measured->measurements, std::back_inserter(measurements),
            [&](const Measurement& item) { return seen.insert(item.check).second; });
    }
    std::ranges::stable_partition(
        measurements, [](const Measurement& item) { return item.check->verdict == Verdict::fail; });
    return measurements;
}

} // namespace evcheck
