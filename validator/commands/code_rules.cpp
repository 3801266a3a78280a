// A code that no table of this CPU lists: a slip, another CPU's event, or simply unknown.
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/name_checks.hpp"
#include "validator/commands/rules.hpp"
#include "validator/commands/slips.hpp"
#include "validator/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr unsigned near_distance = 9; // four generations
constexpr unsigned unrelated = 100;
constexpr std::size_t most_models = 5;

/// How far apart two units are; of two equally distant generations, the older is nearer.
unsigned distance(const Unit& here, const Unit& there) {
    if (find_model(here.cpu) == find_model(there.cpu)) {
        return 0;
    }
    const auto design = [](const Unit& unit) {
        return find_core_design(unit.cpu, is_core_pmu(unit.pmu) ? unit.pmu : "cpu");
    };
    const CoreDesign* own = design(here);
    const CoreDesign* other = design(there);
    if (own == nullptr || other == nullptr || own->line != other->line) {
        return unrelated;
    }
    return other->generation <= own->generation ? 1 + 2 * (own->generation - other->generation)
                                                : 2 + 2 * (other->generation - own->generation);
}

/// The name without its dialect, and without the words that changed between generations.
std::string lasting_key(const Listed& listed) {
    return common_key(listed.entry != nullptr ? listed.entry->key : name_key(listed.name));
}

/// A code's meaning on other CPUs.
struct Origin {
    const Listing* listing = nullptr;
    const Listed* listed = nullptr;
    const Listed* here = nullptr; // the same event on this CPU
    unsigned distance = 0;
    std::vector<CpuId> cpus;
};

/// Whether the event's other code here shows that this one is wrong. Without the vendor's table, a
/// code is often just missing from libpfm4's, and only close and clear cases count.
bool shows_a_move(const Listing& own, const RawConfig& raw, const Origin& origin) {
    const Listed& here = *origin.here;
    const bool same_event = here.event == own.field("event", raw);
    if (own.has_vendor_table()) {
        return true;
    }
    if (!is_core_pmu(own.unit().pmu)) {
        return here.entry == nullptr;
    }
    if (origin.listed->entry == nullptr) {
        return true; // one of the kernel's generic events, such as another vendor's cycles
    }
    const bool from_older = origin.distance % 2 == 1;
    return origin.distance <= near_distance && (!same_event || here.umask != 0) &&
           (from_older || own.family(raw).empty());
}

std::optional<Origin> find_origin(Review& review, const Selection& selection) {
    const Listing& own = review.listing(selection);
    std::map<std::string, const Listed*> by_key;
    for (const Listed& listed : own.all()) {
        by_key.try_emplace(lasting_key(listed), &listed);
    }
    const auto rank = [](const Origin& origin) {
        return std::pair(origin.here == nullptr, origin.distance);
    };
    std::optional<Origin> best;
    for (const Listing* other : other_listings(review, selection)) {
        const Listed* base = other->base(selection.raw);
        for (const Listed* listed :
             base != nullptr ? other->exact(base->raw) : std::vector<const Listed*>{}) {
            // Each CPU has its own idea of a generic cache event, so that name shows nothing.
            if (listed->entry == nullptr && cache_event_name(listed->name)) {
                continue;
            }
            const auto namesake = by_key.find(lasting_key(*listed));
            Origin origin{other,
                          listed,
                          namesake == by_key.end() ? nullptr : namesake->second,
                          distance(own.unit(), other->unit()),
                          {other->unit().cpu}};
            if (origin.here != nullptr && !shows_a_move(own, selection.raw, origin)) {
                continue;
            }
            if (!best || rank(origin) < rank(*best)) {
                best = std::move(origin);
            } else if (rank(origin) == rank(*best) && listed->name == best->listed->name) {
                best->cpus.push_back(other->unit().cpu);
            }
        }
    }
    return best;
}

bool report_slip(Review& review, const UsedEvent& event, const Selection& selection,
                 const Slip& slip, const Listed& meant, Severity severity) {
    EventSpec spec = review.respell(event, selection, slip.raw);
    const std::string message =
        fmt::format("{} is not a listed event of {}: {}. {} is {}.", event.text,
                    review.place_name(selection), slip.cause, spelling(spec), meant.name);
    review.report(slip.rule, severity, event, message, replace_event(event, std::move(spec)))
        .evidence = {evidence_of(meant, review.listing(selection))};
    return true;
}

/// The event is listed, but not with this threshold; with the digits in the other base it is.
bool check_threshold_base(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    // Inverted, every threshold above the machine's width means the same.
    if (listing.field("inv", selection.raw) != 0) {
        return false;
    }
    for (const Slip& slip : possible_slips(event, selection, listing)) {
        const auto meant = listing.exact(slip.raw);
        if (!meant.empty() &&
            listing.field("cmask", slip.raw) != listing.field("cmask", selection.raw) &&
            ((slip.raw.config ^ selection.raw.config) & select_bits::code) == 0) {
            return report_slip(review, event, selection, slip, *meant.front(), Severity::warning);
        }
    }
    return false;
}

/// A swapped code can by chance be an event that a neighbouring generation had under that code.
void mention_other_reading(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::optional<Origin> origin = find_origin(review, selection);
    if (origin && origin->here != nullptr && origin->distance <= near_distance) {
        review.problems.back().finding.message += fmt::format(
            " Or you took the code from {}, where it is {}; on this CPU that event is {}.",
            name_models(review, origin->cpus, most_models), origin->listed->name,
            spelling(review.respell_for_pmu(event, selection, origin->here->raw)));
    }
}

bool check_slips(Review& review, const UsedEvent& event, const Selection& selection, bool is_sum) {
    const Listing& listing = review.listing(selection);
    // libpfm4 leaves out many umasks of uncore events.
    const bool may_be_right = is_sum || (!event.is_core() && !listing.has_vendor_table() &&
                                         !listing.family(selection.raw).empty());
    for (const Slip& slip : possible_slips(event, selection, listing)) {
        if (const Listed* meant = listing.base(slip.raw); meant != nullptr && !slip.far_fetched) {
            report_slip(review, event, selection, slip, *meant,
                        may_be_right ? Severity::warning : Severity::error);
            mention_other_reading(review, event, selection);
            return true;
        }
    }
    return false;
}

/// A raw code reaches every core type of a hybrid, and may be an event on only one.
bool check_core_types(Review& review, const UsedEvent& event, const Selection& selection) {
    for (const Selection& other : event.selections) {
        if (const Listed* listed = review.listing(other).base(other.raw)) {
            review
                .report("core-type", Severity::warning, event,
                        fmt::format("{} is {} on {}, but perf opens it on {} too, where no table "
                                    "lists it. Name the PMU.",
                                    event.text, listed->name, other.pmu, selection.pmu),
                        replace_event(event, review.respell_for_pmu(event, other, other.raw)))
                .evidence = {evidence_of(*listed, review.listing(other))};
            return true;
        }
    }
    return false;
}

/// The code is listed on two core types of a hybrid, under names that have little in common.
bool check_two_meanings(Review& review, const UsedEvent& event, const Selection& selection,
                        const std::vector<const Listed*>& own) {
    const Selection& other = event.selections.back();
    if (&selection != &event.selections.front() || &other == &selection || !event.is_core()) {
        return false;
    }
    const std::vector<const Listed*> theirs = review.listing(other).exact(other.raw);
    if (theirs.empty() ||
        std::ranges::find_first_of(own, theirs, [](const Listed* a, const Listed* b) {
            return lasting_key(*a) == lasting_key(*b);
        }) != own.end()) {
        return false;
    }
    review.report(
        "core-type", Severity::warning, event,
        fmt::format("{} is {} on {}, but {} on {}, and perf opens it on both. Name the PMU.",
                    event.text, own.front()->name, selection.pmu, theirs.front()->name, other.pmu),
        replace_event(event, review.respell_for_pmu(event, selection, selection.raw)));
    return true;
}

void report_origin(Review& review, const UsedEvent& event, const Selection& selection,
                   const Origin& origin, bool is_sum) {
    const Listing& listing = review.listing(selection);
    const bool same_cpu = origin.distance == 0;
    std::string message =
        fmt::format("{} is {} of {}. On {} it is {}.", event.text,
                    is_sum ? "a mix of umasks, and not a listed event" : "not a listed event",
                    review.place_name(selection),
                    same_cpu ? "the other core type, " + origin.listing->unit().pmu + ","
                             : name_models(review, origin.cpus, most_models),
                    origin.listed->name);
    std::vector<Evidence> evidence{evidence_of(*origin.listed, *origin.listing)};
    Repair repair;
    if (origin.here != nullptr) {
        // What the user added to the listed event, such as a threshold, carries over.
        RawConfig raw = origin.here->raw;
        raw.config |= comparable(selection.raw, review.cpu, selection.pmu).config &
                      ~origin.listed->raw.config;
        EventSpec spec = review.respell_for_pmu(event, selection, raw);
        message +=
            fmt::format(" On {} that event is {}.", review.place_name(selection), spelling(spec));
        evidence.push_back(evidence_of(*origin.here, listing));
        repair = replace_event(event, std::move(spec));
    } else {
        message += fmt::format(" {} has no event of that name.", review.place_name(selection));
        if (origin.listed->entry != nullptr && !same_cpu) {
            message += name_successors(review, *origin.listed->entry);
        }
        message += name_uncore_code(review, event, selection);
    }
    review
        .report(same_cpu ? "core-type" : "other-generation", Severity::warning, event,
                std::move(message), std::move(repair))
        .evidence = std::move(evidence);
}

void report_unknown(Review& review, const UsedEvent& event, const Selection& selection,
                    const Origin* origin) {
    const Listing& listing = review.listing(selection);
    const std::vector<const Listed*> family = listing.family(selection.raw);
    std::string message =
        fmt::format("No loaded table of {} lists {}", review.place_name(selection), event.text);
    if (!family.empty() && family.front()->entry != nullptr) {
        message +=
            fmt::format(": it has the event code of {}, which has no umask {}",
                        family.front()->entry->family, hex(listing.field("umask", selection.raw)));
    }
    if (origin != nullptr) {
        message += fmt::format(". On {} it is {}", name_models(review, origin->cpus, most_models),
                               origin->listed->name);
    }
    // An uncore umask is often a set of filter bits, of which the tables list only some.
    const bool suspect = listing.has_vendor_table() && (event.is_core() || family.empty());
    message += listing.has_vendor_table()
                   ? ". The CPU accepts any code, and counts zero or something undocumented."
                   : ". The vendor's table, which is not loaded, may list it; see 'evcheck fetch'.";
    message += name_uncore_code(review, event, selection);
    message += origin == nullptr ? name_other_makers_code(review, event, selection) : "";
    review.report("unknown-code", suspect ? Severity::warning : Severity::note, event, message);
}

} // namespace

bool check_unlisted_code(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const bool takes_extra_value =
        event.is_core() &&
        find_extra_register(review.cpu, selection.pmu, selection.raw.config) != nullptr;
    const bool is_box_clock =
        !event.is_core() && review.cpu.vendor == Vendor::intel && selection.raw.config == 0xff;
    if (!event.by_code || takes_extra_value || selection.pmu.ends_with("_free_running") ||
        listing.pmu().field("umask") == nullptr ||
        fixed_counter(review.unit(selection), selection.raw.config) || is_box_clock) {
        return false;
    }
    if (const auto listed = listing.exact(selection.raw); !listed.empty()) {
        return check_two_meanings(review, event, selection, listed);
    }
    if (listing.base(selection.raw) != nullptr) {
        return check_threshold_base(review, event, selection);
    }
    const bool is_sum = !listing.parts(selection.raw).empty();
    if (listing.has_table() && event.is_core() && !is_sum &&
        check_core_types(review, event, selection)) {
        return true;
    }
    if (check_slips(review, event, selection, is_sum)) {
        return true;
    }
    const std::optional<Origin> origin = find_origin(review, selection);
    if (origin && origin->here != nullptr && (!is_sum || origin->distance < unrelated)) {
        report_origin(review, event, selection, *origin, is_sum);
        return true;
    }
    if (is_sum || !listing.has_table()) {
        return false;
    }
    const bool is_related = origin && origin->distance < unrelated && event.is_core();
    if (is_related && listing.has_vendor_table()) {
        report_origin(review, event, selection, *origin, is_sum);
    } else {
        report_unknown(review, event, selection, is_related ? &*origin : nullptr);
    }
    return true;
}

} // namespace evcheck::commands
