// A code that was copied without the threshold, register value or filter that goes with it.
#include "eventdb/extra_registers.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/name_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// The entries with the event and umask of `raw`, the vendor's first.
std::vector<const Listed*> entries_with_code(const Listing& listing, const RawConfig& raw) {
    std::vector<const Listed*> same = listing.family(raw);
    std::erase_if(same,
                  [&](const Listed* each) { return each->umask != listing.field("umask", raw); });
    return same;
}

void report_dropped(Review& review, const UsedEvent& event, const Selection& selection,
                    const std::vector<const Listed*>& entries, const std::string& field) {
    const Listing& listing = review.listing(selection);
    std::vector<const Listed*> choices;
    std::vector<std::string> texts;
    EventSpec spec;
    for (const Listed* listed : entries) {
        const bool is_lesser = listing.has_vendor_table() && !choices.empty() &&
                               listed->entry != nullptr &&
                               !is_vendor_source(listed->entry->source());
        if (!is_lesser && std::ranges::count(choices, listed->raw, &Listed::raw) == 0) {
            spec = review.respell_for_pmu(
                event, selection, {selection.raw.config | listed->raw.config, listed->raw.config1});
            choices.push_back(listed);
            texts.push_back(fmt::format("{} is {}", listed->name, spelling(spec)));
        }
    }
    review
        .report("missing-field", Severity::warning, event,
                fmt::format("{} has no {} value. On {}, every event with this event code and umask "
                            "has one, so this counts something else. {}.",
                            event.text, field, review.place_name(selection), enumerate(texts, 3)),
                choices.size() == 1 ? replace_event(event, std::move(spec)) : Repair{})
        .evidence = {evidence_of(*choices.front(), listing)};
}

void check_core_fields(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const std::vector<const Listed*> entries = entries_with_code(listing, selection.raw);
    const ExtraRegister* extra =
        find_extra_register(review.cpu, selection.pmu, selection.raw.config);
    if (!event.by_code || entries.empty() ||
        (extra != nullptr && extra->kind == ExtraKind::offcore)) {
        return;
    }
    // Only the vendor's table is complete enough to show that an event is never counted plainly.
    const std::uint64_t least_threshold = listing.has_vendor_table() ? 1 : 2;
    if (listing.field("cmask", selection.raw) == 0 &&
        std::ranges::all_of(entries, [&](const Listed* listed) {
            return listing.field("cmask", listed->raw) >= least_threshold;
        })) {
        report_dropped(review, event, selection, entries, "cmask");
        return;
    }
    // libpfm4 also lists such an event bare, for the user to give the value.
    std::vector<const Listed*> valued = entries;
    std::erase_if(valued, [](const Listed* listed) { return listed->raw.config1 == 0; });
    const bool vendor_has_it_bare = std::ranges::any_of(entries, [](const Listed* listed) {
        return listed->raw.config1 == 0 && listed->entry != nullptr &&
               is_vendor_source(listed->entry->source());
    });
    if (extra != nullptr && selection.raw.config1 == 0 && !valued.empty() && !vendor_has_it_bare) {
        const std::vector<FieldValue> fields =
            field_values(valued.front()->raw, listing.pmu(), review.cpu);
        report_dropped(review, event, selection, valued, fields.back().name);
    }
}

/// The bits of config1 behind Intel's words for a box's filter: "CBoFilter1[28:20], ...".
std::uint64_t filter_bits(std::string_view filters) {
    std::uint64_t bits = 0;
    for (const std::string_view filter : split(filters, ',')) {
        const auto parts = words(filter, "[:]");
        const auto high = parts.size() == 3 ? parse_number(parts[1]) : std::nullopt;
        const auto low = parts.size() == 3 ? parse_number(parts[2]) : std::nullopt;
        if (high && low && *low <= *high && *high < 32 &&
            contains_ignoring_case(filter, "filter")) {
            bits |= ((std::uint64_t{2} << *high) - (std::uint64_t{1} << *low))
                    << (parts[0].ends_with('1') ? 32 : 0);
        }
    }
    return bits;
}

void check_box_filter(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const std::vector<const Listed*> entries = entries_with_code(listing, selection.raw);
    const auto filtered = std::ranges::find_if(entries, [](const Listed* listed) {
        return listed->entry != nullptr && filter_bits(listed->entry->filter) != 0;
    });
    if (filtered == entries.end()) {
        return;
    }
    // Each of these is a set or a code in which 0 matches nothing.
    for (const auto& [name, meaning] :
         {std::pair{"filter_state", "the cache states"}, std::pair{"filter_opc", "the opcode"},
          std::pair{"filter_nid", "the nodes"}}) {
        const FormatField* field = listing.pmu().field(name);
        if (field == nullptr || (field->mask & filter_bits((*filtered)->entry->filter)) == 0 ||
            field->extract(selection.raw) != 0) {
            continue;
        }
        // perf's own table gives a few names a filter that Intel's leaves to the user.
        const bool may_have_one = !event.by_code && !review.database.has(Source::perf);
        review
            .report(
                "missing-field", may_have_one ? Severity::note : Severity::warning, event,
                fmt::format("{} counts only for {} in its box's filter, and {} sets none, so it "
                            "counts nothing. Add the term {}.",
                            (*filtered)->name, meaning, event.text, name))
            .evidence = {evidence_of(**filtered, listing)};
        return;
    }
}

} // namespace

void check_missing_field(Review& review, const UsedEvent& event, const Selection& selection) {
    if (event.is_core()) {
        check_core_fields(review, event, selection);
    } else {
        check_box_filter(review, event, selection);
    }
}

} // namespace evcheck::commands
