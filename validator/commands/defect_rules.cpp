// Events whose table entry is known to be wrong, and events with errata.
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {
namespace {

/// Table rules whose findings leave the encoding right, or that a command rule judges itself.
constexpr std::array<std::string_view, 9> harmless_rules{
    "impossible-counter", "counter-mismatch", "pebs-mismatch",
    "metric-event",       "malformed-entry",  "extra-msr",
    "offcore-zero",       "offcore-mask",     "offcore-bit-meaning"};

/// What another source has for the same event, if the finding says.
const Evidence* correction(const Finding& finding, const Event& entry) {
    const auto found = std::ranges::find_if(finding.evidence, [&](const Evidence& evidence) {
        return evidence.raw && evidence.raw != entry.raw && evidence.pmu == entry.pmu &&
               evidence.source != to_string(entry.source()) &&
               name_key(evidence.event) == entry.key;
    });
    return found == finding.evidence.end() ? nullptr : &*found;
}

/// The finding that blames this entry's encoding. A mere suspicion needs a second source behind it.
const Finding* blame(const std::vector<Finding>& defects, const Event& entry) {
    const auto found = std::ranges::find_if(defects, [&](const Finding& finding) {
        return finding.severity != Severity::note && finding.source == entry.source() &&
               std::ranges::count(finding.events, entry.name) != 0 &&
               std::ranges::count(harmless_rules, finding.rule) == 0 &&
               (finding.severity == Severity::error || correction(finding, entry) != nullptr);
    });
    return found == defects.end() ? nullptr : &*found;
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

/// The entry that the finding, or else the vendor, gives in place of a faulty one.
std::optional<RawConfig> right_encoding(const Review& review, const Finding& defect,
                                        const Event& entry) {
    for (const Event* other : review.database.find(review.cpu, entry.key)) {
        if (other->source() == Source::intel && entry.source() != Source::intel &&
            other->pmu == entry.pmu && other->raw != entry.raw) {
            return other->raw;
        }
    }
    const Evidence* evidence = correction(defect, entry);
    return evidence != nullptr ? evidence->raw : std::nullopt;
}

void check_defect(Review& review, const UsedEvent& event, const Selection& selection,
                  const std::function<const std::vector<Finding>&()>& defects) {
    const std::vector<const Event*> entries = entries_of(review, selection);
    if (entries.empty() || std::ranges::any_of(entries, [&](const Event* entry) {
            return blame(defects(), *entry) == nullptr;
        })) {
        return;
    }
    const Event& entry = *entries.front();
    const Finding& defect = *blame(defects(), entry);
    // After -e, perf looks a name up in its own table, whichever table evcheck found it in.
    const bool unused = !event.by_code && !event.through_libpfm &&
                        !is_vendor_source(entry.source()) && review.command.mode != PerfMode::specs;
    Severity severity = event.through_libpfm ? defect.severity : Severity::warning;
    std::string message =
        fmt::format("{} rests on the {} entry {}, which has a known defect [{}]: {}", event.text,
                    to_string(entry.source()), entry.name, defect.rule, defect.message);
    Repair repair;
    if (unused) {
        severity = Severity::note;
        message += " perf uses its own table, so only the encoding shown here is in doubt.";
    } else if (const auto raw = right_encoding(review, defect, entry)) {
        EventSpec spec = review.respell_for_pmu(event, selection, *raw);
        message += fmt::format(" Use {}.", spelling(spec));
        repair = replace_event(event, std::move(spec));
    }
    Finding& finding = review.report("table-defect", severity, event, message, std::move(repair));
    finding.source = entry.source();
    std::ranges::copy_if(
        defect.evidence, std::back_inserter(finding.evidence),
        [&](const Evidence& evidence) { return name_key(evidence.event) == entry.key; });
}

void check_errata(Review& review, const UsedEvent& event, const Selection& selection) {
    const Unit unit = review.unit(selection);
    std::string errata(remark(unit, RemarkKind::errata, selection.raw.config));
    for (const Listed* listed : review.listing(selection).exact(selection.raw)) {
        if (errata.empty() && listed->entry != nullptr) {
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

void check_defects(Review& review, const std::function<const std::vector<Finding>&()>& defects) {
    for (const UsedEvent& event : review.events) {
        const bool already_at_fault =
            std::ranges::any_of(review.problems, [&](const Problem& problem) {
                return problem.repair.only == event.place;
            });
        if (already_at_fault || !event.generic_name.empty()) {
            continue;
        }
        for (const Selection& selection : event.selections) {
            check_defect(review, event, selection, defects);
            check_errata(review, event, selection);
        }
    }
}

} // namespace evcheck::commands
