// Slips in writing a code down: fields in the wrong place, or numbers in the wrong base.
#include "validator/commands/slips.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// 0x16 becomes 16.
std::optional<std::uint64_t> hex_digits_as_decimal(std::uint64_t value) {
    return value > 9 ? parse_number(fmt::format("{:x}", value)) : std::nullopt;
}

/// Rereads in the other base each term that was written in hexadecimal, or each that was not.
void add_base_slips(std::vector<Slip>& slips, const UsedEvent& event, const Selection& selection,
                    const Listing& listing, bool written_in_hex) {
    Slip all{"number-base", selection.raw, "", written_in_hex && !listing.has_vendor_table()};
    std::vector<std::string> causes;
    for (const Term& term : event.spec.terms) {
        const auto value = parse_number(term.value.value_or(""));
        if (!value || starts_with_ignoring_case(*term.value, "0x") != written_in_hex) {
            continue;
        }
        const auto meant = written_in_hex ? hex_digits_as_decimal(*value) : digits_as_hex(*value);
        const auto raw = meant > 0U && meant != value
                             ? listing.with_field(selection.raw, term.name, *meant)
                             : std::nullopt;
        if (raw) {
            causes.push_back(
                written_in_hex
                    ? fmt::format("decimal {} was written as hex, and {}={} is {}", *meant,
                                  term.name, *term.value, *value)
                    : fmt::format("hex {} was written without 0x, so perf reads {}={} as decimal",
                                  hex(*meant), term.name, *term.value));
            const bool is_code = term.name == "event" || term.name == "umask";
            slips.push_back({"number-base", *raw, causes.back(), written_in_hex && is_code});
            all.raw = listing.with_field(all.raw, term.name, *meant).value();
        }
    }
    if (causes.size() > 1) {
        all.cause = join(causes, "; ");
        slips.insert(slips.begin(), std::move(all));
    }
}

/// The readings of a raw code in which AMD's twelve event bits stand together, or lost their top.
std::vector<RawConfig> amd_readings(const Listing& listing, std::uint64_t config) {
    const std::uint64_t control = (config & select_bits::enable) != 0 ? config & control_bits : 0;
    const std::uint64_t code = config & ~control & 0xfffff;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> fields{
        {code & 0xfff, code >> 12},                            // umask, then the whole event
        {(code >> 16 << 8) | (code & 0xff), code >> 8 & 0xff}, // the top bits above the umask
        {code >> 8, code & 0xff}};                             // the whole event, then the umask
    // A bare event code is too weak a hint, unless the vendor's table rules it out as it stands.
    const bool may_lack_top = code <= 0xffff && (code > 0xff || listing.has_vendor_table());
    for (std::uint64_t top = 1; top <= 0xf && may_lack_top; ++top) {
        fields.emplace_back(top << 8 | (code & 0xff), code >> 8);
    }
    std::vector<RawConfig> readings;
    const RawConfig rest{.config = config & ~code};
    for (const auto& [event, umask] : fields) {
        const auto with_event = listing.with_field(rest, "event", event);
        if (event > 0xff && with_event) {
            readings.push_back(listing.with_field(*with_event, "umask", umask).value_or(rest));
        }
    }
    return readings;
}

bool is_known(const Listing& listing, const RawConfig& raw) {
    return listing.base(raw) != nullptr || !listing.parts(raw).empty();
}

/// "r28f", for an event 0x28f that also needs a umask.
bool check_lone_amd_event(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const auto raw = listing.with_field({}, "event", selection.raw.config);
    const std::vector<const Listed*> family = listing.family(raw.value_or(RawConfig{}));
    if (selection.raw.config <= 0xff || !raw || family.empty()) {
        return false;
    }
    review.report(
        "amd-event-bits", Severity::warning, event,
        fmt::format("{} is event {} with umask {}, which no table lists. AMD's event bits 8-11 "
                    "belong in config bits 32-35, and event {} needs a umask too: {} is {}.",
                    event.text, hex(selection.raw.config & 0xff), hex(selection.raw.config >> 8),
                    hex(selection.raw.config), family.front()->name,
                    raw_code(family.front()->raw.config)));
    return true;
}

/// AMD's L3 events choose slices and threads in the upper half, and the kernel sets all of them
/// where a config sets none (amd_uncore_l3_event_init). They say where to count, not what.
std::uint64_t without_l3_scope(std::uint64_t config, std::string_view pmu) {
    return pmu == "amd_l3" ? config & 0xffffffff : config;
}

bool labels(const Listed& listed, std::string_view key) {
    return listed.entry != nullptr && listed.entry->key == key;
}

} // namespace

std::vector<Slip> possible_slips(const UsedEvent& event, const Selection& selection,
                                 const Listing& listing) {
    std::vector<Slip> slips;
    add_base_slips(slips, event, selection, listing, true);
    add_base_slips(slips, event, selection, listing, false);
    const std::uint64_t code = listing.field("event", selection.raw);
    const std::uint64_t umask = listing.field("umask", selection.raw);
    if (const auto half = listing.with_field(selection.raw, "event", umask)) {
        if (const auto swapped = listing.with_field(*half, "umask", code);
            swapped && code != umask) {
            slips.push_back({"field-order", *swapped,
                             event.spec.form == SpecForm::raw
                                 ? "event and umask are in the wrong order, as a raw code has the "
                                   "umask first"
                                 : "event and umask are in the wrong order"});
        }
    }
    if (const auto decimal = hex_digits_as_decimal(event.spec.raw); decimal && *decimal > 9999) {
        slips.push_back({"number-base",
                         {.config = *decimal},
                         fmt::format("{} is decimal, but a raw code is hex", *decimal)});
    }
    return slips;
}

bool check_amd_event_bits(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const std::uint64_t config = selection.raw.config;
    if (review.cpu.vendor == Vendor::intel || !event.by_code || !event.is_core() ||
        listing.field("event", selection.raw) > 0xff) {
        return false;
    }
    // Without the enable bit, bits 16, 17 and 19 are no copied control bits but digits gone astray.
    const bool spills = (config & select_bits::enable) == 0 && (config & 0xb0000) != 0;
    if (!spills && is_known(listing, selection.raw)) {
        return false;
    }
    for (const RawConfig& raw : amd_readings(listing, config)) {
        if (!is_known(listing, raw)) {
            continue;
        }
        const Listed* base = listing.base(raw);
        const Listed& meant = base != nullptr ? *base : *listing.parts(raw).front();
        EventSpec spec = review.respell(event, selection, raw);
        const std::string message = fmt::format(
            "{} is event {} with umask {}{}. AMD's event bits 8-11 belong in config bits 32-35: "
            "event {} ({}) is {}.",
            event.text, hex(listing.field("event", selection.raw)),
            hex(listing.field("umask", selection.raw)),
            spills ? ", because the kernel drops the fifth digit" : ", which no table lists",
            hex(meant.event),
            base != nullptr || meant.entry == nullptr ? std::string(meant.name)
                                                      : meant.entry->family,
            spelling(spec));
        review
            .report("amd-event-bits", spills ? Severity::error : Severity::warning, event, message,
                    replace_event(event, std::move(spec)))
            .evidence = {evidence_of(meant, listing)};
        return true;
    }
    return config <= 0xfff && check_lone_amd_event(review, event, selection);
}

bool check_placeholder(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::uint64_t code = selection.raw.config & select_bits::code;
    const CoreDesign* design = find_core_design(review.cpu, selection.pmu);
    if ((!event.by_code && !event.through_libpfm) || !event.is_core() || design == nullptr ||
        design->fixed_counters == 0 || (code != 0 && code != 0x100 && code != 0x200) ||
        fixed_counter(review.unit(selection), code)) {
        return false;
    }
    if (code == 0) {
        review.report("fixed-placeholder", Severity::warning, event,
                      fmt::format("{} selects no event. Intel's older JSON files give this "
                                  "placeholder to all fixed counters; use instructions (rc0), "
                                  "cycles (r3c) or ref-cycles (r0300).",
                                  event.text));
        return true;
    }
    const bool cycles = code == 0x200;
    RawConfig raw = selection.raw;
    raw.config = (raw.config & ~select_bits::code) | (cycles ? 0x3c : 0xc0);
    const std::string name = cycles ? "cycles" : "instructions";
    EventSpec spec = review.respell(event, selection, raw);
    if (event.spec.form == SpecForm::raw && (raw.config & ~control_bits) <= 0xff) {
        spec = {.name = name, .modifiers = event.spec.modifiers};
    }
    review
        .report("fixed-placeholder", Severity::warning, event,
                fmt::format("{} is the placeholder that Intel's JSON gives fixed counter {}. The "
                            "kernel takes it for an ordinary code, which counts nothing; use {} or "
                            "{}.",
                            event.text, cycles ? 1 : 0, name, raw_code(cycles ? 0x3c : 0xc0)),
                replace_event(event, std::move(spec)))
        .evidence = {kernel_evidence("arch/x86/events/intel/core.c selects the fixed counters for "
                                     "instructions and cycles by the codes 0xc0 and 0x3c.")};
    return true;
}

bool check_label(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const std::string key = name_key(replace_all(selection.label, "'", ""));
    const auto named = std::ranges::find_if(
        listing.all(), [&](const Listed& listed) { return labels(listed, key); });
    if (!event.by_code || named == listing.all().end()) {
        return false;
    }
    // A name may leave the value of an extra register or a filter to the user.
    const auto agrees = [&](const RawConfig& raw) {
        const RawConfig plain = comparable(raw, review.cpu, selection.pmu);
        return std::ranges::any_of(listing.all(), [&](const Listed& listed) {
            return labels(listed, key) &&
                   without_l3_scope(listed.raw.config, selection.pmu) ==
                       without_l3_scope(plain.config, selection.pmu) &&
                   (listed.raw.config1 == 0 || listed.raw.config1 == plain.config1);
        });
    };
    if (agrees(selection.raw)) {
        return false;
    }
    const std::vector<Slip> slips = possible_slips(event, selection, listing);
    const auto slip = std::ranges::find_if(slips, agrees, &Slip::raw);
    const std::vector<const Listed*> really = listing.exact(selection.raw);
    std::string cause = "the tables give that name another encoding";
    if (slip != slips.end()) {
        cause = slip->cause;
    } else if (!really.empty()) {
        cause = fmt::format("the encoding is that of {}", really.front()->name);
    }
    const bool certain =
        slip != slips.end() || !really.empty() || is_vendor_source(named->entry->source());
    Finding& finding =
        review.report("name-mismatch", certain ? Severity::error : Severity::warning, event,
                      fmt::format("The name {} and the encoding differ: {}. perf counts the "
                                  "encoding; the name is only a label.",
                                  selection.label, cause),
                      replace_event(event, review.respell(event, selection, named->raw)));
    finding.found = perf_spelling(selection.raw, listing.pmu(), review.cpu);
    finding.expected = perf_spelling(named->raw, listing.pmu(), review.cpu);
    finding.evidence = {evidence_of(*named, listing)};
    return true;
}

} // namespace evcheck::commands
