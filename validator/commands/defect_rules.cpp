// Events whose table entry is known to be wrong, and events with errata.
#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"
#include "validator/names.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

bool is_about(const Evidence& evidence, const Event& entry) {
    return common_key(name_key(evidence.event)) == common_key(entry.key);
}

std::vector<Correction> corrections_of(const Finding& finding, const Event& entry,
                                       const CpuId& cpu) {
    std::vector<Correction> own;
    std::ranges::copy_if(finding.corrections, std::back_inserter(own), [&](const Correction& each) {
        return each.event == entry.name && each.pmu == entry.pmu &&
               each.table == entry.table->name &&
               std::ranges::count(each.cpus, canonical(cpu)) != 0;
    });
    return own;
}

/// Whether another source's table gives the entry's event another encoding, under any name that
/// the finding lists for this code.
bool is_contradicted(const Finding& finding, const Event& entry) {
    const auto is_own_synonym = [&](const Evidence& witness) {
        return std::ranges::any_of(finding.evidence, [&](const Evidence& own) {
            return own.raw == entry.raw && own.source == to_string(entry.source()) &&
                   name_key(own.event) == name_key(witness.event);
        });
    };
    return std::ranges::any_of(finding.evidence, [&](const Evidence& witness) {
        return witness.raw && witness.raw != entry.raw && witness.pmu == entry.pmu &&
               witness.source != to_string(entry.source()) &&
               (is_about(witness, entry) || is_own_synonym(witness));
    });
}

/// Whether the finding names the entry, or one of the libpfm4 umasks that it combines.
bool names(const Finding& finding, const Event& entry) {
    const std::vector<std::string_view> parts = split(entry.name, ':');
    return std::ranges::any_of(finding.events, [&](const std::string& name) {
        if (name == entry.name || parts.size() <= 2) {
            return name == entry.name;
        }
        const std::vector<std::string_view> sides = split(name, ':');
        return sides.size() == 2 && sides[0] == parts[0] &&
               std::ranges::count(parts, sides[1]) != 0;
    });
}

/// The finding that blames this entry's encoding. Where nothing settles a dispute, the vendor's
/// value is the safer one; and a mere suspicion needs a second source behind it.
const Finding* blame(const std::vector<Finding>& defects, const Event& entry) {
    const auto found = std::ranges::find_if(defects, [&](const Finding& finding) {
        const bool at_fault =
            finding.source ? finding.source == entry.source() : !is_vendor_source(entry.source());
        const Relay relay = rule_info(finding.rule).relay;
        return finding.severity != Severity::note && finding.aspect == Aspect::encoding &&
               relay != Relay::never && at_fault && names(finding, entry) &&
               (finding.severity == Severity::error || relay == Relay::always ||
                is_contradicted(finding, entry));
    });
    return found == defects.end() ? nullptr : &*found;
}

/// A difference that this CPU's tables leave at a note may be a defect by those of related CPUs.
bool is_unsettled(const std::vector<Finding>& findings, const Event& entry) {
    return std::ranges::any_of(findings, [&](const Finding& finding) {
        return finding.severity == Severity::note && finding.aspect == Aspect::encoding &&
               !finding.corrections.empty() && !is_vendor_source(entry.source()) &&
               names(finding, entry) && is_contradicted(finding, entry);
    });
}

/// Whether the vendor and another source give the code one name. The table rules are then not run.
bool is_corroborated(const Review& review, const Selection& selection) {
    const std::vector<const Listed*> same = review.listing(selection).exact(selection.raw);
    const auto confirm = [&](const Listed* vendor, const Listed* other) {
        return vendor->entry != nullptr && other->entry != nullptr &&
               is_vendor_source(vendor->entry->source()) &&
               !is_vendor_source(other->entry->source()) &&
               vendor->entry->key == other->entry->key &&
               (!selection.entry || selection.entry->key == vendor->entry->key);
    };
    return std::ranges::find_first_of(same, same, confirm) != same.end();
}

/// The entries that stand for the event: the named one, or all that have its code.
std::vector<const Event*> entries_of(const Review& review, const Selection& selection) {
    if (selection.entry) {
        return {&*selection.entry};
    }
    std::vector<const Event*> entries;
    for (const Listed* listed : review.listing(selection).exact(selection.raw)) {
        if (listed->entry == nullptr) {
            return {}; // the kernel vouches for the code
        }
        entries.push_back(listed->entry);
    }
    return entries;
}

/// What the vendor, or else the corrections, give in place of a faulty entry.
std::optional<RawConfig> right_encoding(const Review& review, const Event& entry,
                                        const std::vector<Correction>& corrections) {
    for (const Event* other : review.database.find(review.cpu, entry.key)) {
        if (source_info(other->source()).authority == Authority::vendor &&
            other->source() != entry.source() && other->pmu == entry.pmu &&
            other->raw != entry.raw) {
            return other->raw;
        }
    }
    Encoding encoding = entry.encoding;
    for (const Correction& correction : corrections) {
        encoding = corrected_encoding(encoding, correction);
    }
    const RawConfig raw = pack(encoding, review.database.pmu(review.cpu, entry.pmu));
    return corrections.empty() || raw == entry.raw ? std::nullopt : std::optional(raw);
}

void check_defect(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::vector<const Event*> entries = entries_of(review, selection);
    if (entries.empty() || is_corroborated(review, selection)) {
        return;
    }
    const bool needs_all_cpus =
        event.through_libpfm || std::ranges::all_of(entries, [&](const Event* entry) {
            return is_unsettled(review.listings.defects(Witnesses::this_cpu), *entry);
        });
    const std::vector<Finding>& defects =
        review.listings.defects(needs_all_cpus ? Witnesses::all_cpus : Witnesses::this_cpu);
    if (std::ranges::any_of(
            entries, [&](const Event* entry) { return blame(defects, *entry) == nullptr; })) {
        return;
    }
    // The name that the vendor uses too leads to the vendor's value.
    const auto shared = std::ranges::find_if(
        entries, [&](const Event* each) { return right_encoding(review, *each, {}).has_value(); });
    const Event& entry = shared != entries.end() ? **shared : *entries.front();
    const Finding& defect = *blame(defects, entry);
    // After -e, perf looks a name up in its own table, whichever table evcheck found it in.
    const bool unused =
        !event.by_code && !event.through_libpfm && !is_vendor_source(entry.source()) &&
        review.command.mode != PerfMode::specs && review.command.mode != PerfMode::likwid;
    Severity severity = event.through_libpfm ? defect.severity : Severity::warning;
    // One finding covers all entries with its cause, and its message tells of the first.
    std::string message =
        fmt::format("{} has the encoding of {}'s entry {}, which 'evcheck lint' reports{} [{}]: {}",
                    event.text, source_info(entry.source()).title, entry.name,
                    defect.events.front() == entry.name ? "" : " together with others", defect.rule,
                    defect.message);
    Repair repair;
    const std::vector<Correction> corrections = corrections_of(defect, entry, review.cpu);
    if (unused) {
        severity = Severity::note;
        message += " perf uses its own table, so only the encoding shown here is in doubt.";
    } else if (const auto raw = right_encoding(review, entry, corrections)) {
        EventSpec spec = review.respell_for_pmu(event, selection, *raw);
        message += fmt::format(" Use {}.", spelling(spec));
        repair = replace_event(event, std::move(spec));
    }
    Finding& finding = review.report("table-defect", severity, event, message, std::move(repair));
    finding.source = entry.source();
    finding.corrections = corrections;
    std::ranges::copy_if(defect.evidence, std::back_inserter(finding.evidence),
                         [&](const Evidence& evidence) { return is_about(evidence, entry); });
}

void check_errata(Review& review, const UsedEvent& event, const Selection& selection) {
    const Unit unit = review.unit(selection);
    std::string errata(remark(unit, RemarkKind::errata, selection.raw.config));
    for (const Listed* listed : review.listing(selection).exact(selection.raw)) {
        if (errata.empty() && listed->entry != nullptr &&
            (!selection.entry || selection.entry->key == listed->entry->key)) {
            errata = listed->entry->errata;
        }
    }
    if (!errata.empty()) {
        review.report("erratum", Severity::note, event,
                      fmt::format("Intel lists errata for {} on {}: {}. It may miscount; the CPU's "
                                  "specification update says how.",
                                  event.text, review.place_name(selection), errata));
    } else if (const auto needs = remark(unit, RemarkKind::workaround, selection.raw.config);
               !needs.empty()) {
        review.report("erratum", Severity::note, event,
                      fmt::format("On {}, {} counts properly only with a workaround: {}.",
                                  review.place_name(selection), event.text, needs));
    }
}

} // namespace

void check_defects(Review& review) {
    for (const UsedEvent& event : review.events) {
        const bool already_at_fault =
            std::ranges::any_of(review.problems, [&](const Problem& problem) {
                return problem.repair.only == event.place;
            });
        if (already_at_fault || !event.generic_name.empty()) {
            continue;
        }
        for (const Selection& selection : event.selections) {
            check_defect(review, event, selection);
            check_errata(review, event, selection);
        }
    }
}

} // namespace evcheck::commands
