// Whose a name or a code is, if not this PMU's, and what comes closest to it here.
#include "eventdb/code_search.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/name_checks.hpp"
#include "validator/names.hpp"
#include "validator/successors.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// The core types often file one event under different families, so the rest of the name decides.
bool mean_the_same(const Listed* a, const Listed* b) {
    const auto member = [](const Listed* listed) {
        const std::size_t family = listed->entry == nullptr ? 0 : listed->entry->family.size();
        return common_key(name_key(listed->name.substr(family < listed->name.size() ? family : 0)));
    };
    return member(a) == member(b);
}

} // namespace

std::vector<const Listing*> other_listings(Review& review, const Selection& selection) {
    CodeSearch codes;
    codes.add(selection.raw, review.listing(selection).pmu());
    // One search serves all the unknown codes of the command.
    for (const UsedEvent& event : review.events) {
        for (const Selection& other : event.selections) {
            const Listing& listing = review.listing(other);
            if (event.by_code && listing.base(other.raw) == nullptr) {
                codes.add(other.raw, listing.pmu());
            }
        }
    }
    return review.listings.elsewhere(selection.pmu, codes);
}

std::string name_models(const Review& review, const std::vector<CpuId>& cpus, std::size_t most) {
    const std::string models = describe(cpus);
    std::vector<std::string> names;
    for (const std::string_view name : split(models, ',')) {
        names.emplace_back(trim(name));
    }
    std::string_view maker;
    if (std::ranges::count(cpus, review.cpu.vendor, &CpuId::vendor) == 0) {
        maker = cpus.front().vendor == Vendor::intel ? "Intel's "
                : cpus.front().vendor == Vendor::amd ? "AMD's "
                                                     : "";
    }
    return fmt::format("{}{}", maker, enumerate(names, most));
}

void check_two_meanings(Review& review, const UsedEvent& event) {
    if (!event.by_code || !event.is_core() || event.selections.size() < 2) {
        return;
    }
    const Selection& big = event.selections[0];
    const Selection& small = event.selections[1];
    const std::vector<const Listed*> on_big = review.listing(big).exact(big.raw);
    const std::vector<const Listed*> on_small = review.listing(small).exact(small.raw);
    if (on_big.empty() || on_small.empty() ||
        std::ranges::find_first_of(on_big, on_small, mean_the_same) != on_big.end()) {
        return;
    }
    review
        .report("core-type", Severity::warning, event,
                fmt::format("{} is {} on {}, but {} on {}, and perf opens it on both. Name the "
                            "PMU: {} or {}.",
                            event.text, on_big.front()->name, big.pmu, on_small.front()->name,
                            small.pmu, spelling(review.respell_for_pmu(event, big, big.raw)),
                            spelling(review.respell_for_pmu(event, small, small.raw))))
        .evidence = {evidence_of(*on_big.front(), review.listing(big)),
                     evidence_of(*on_small.front(), review.listing(small))};
}

/// A code from a manual, for a PMU that a raw code does not reach. Intel's boxes have so many codes
/// that only those which the kernel itself names are more than chance.
std::string name_uncore_code(Review& review, const UsedEvent& event, const Selection& selection) {
    const RawConfig raw{selection.raw.config & ~control_bits};
    for (const Pmu& pmu : builtin_pmus(review.cpu)) {
        if (!event.is_core() || is_core_pmu(pmu.name) || pmu.field("umask") == nullptr ||
            pmu.name.ends_with("_free_running")) {
            continue;
        }
        const Listing& listing = review.listings.here(pmu.name);
        const Listed* listed = listing.base(raw);
        const bool is_telling =
            review.cpu.vendor != Vendor::intel ||
            std::ranges::count(listing.exact(raw), nullptr, &Listed::entry) != 0;
        if (listed != nullptr && listed->umask != 0 && is_telling) {
            return fmt::format(" On {} it is {}, but {} goes to the cores; that event is {}.",
                               pmu.name, listed->name, event.text,
                               perf_spelling(raw, listing.pmu(), review.cpu));
        }
    }
    return "";
}

std::string name_other_makers_code(Review& review, const UsedEvent& event,
                                   const Selection& selection) {
    if (!event.is_core()) {
        return "";
    }
    struct Meaning {
        const Event* entry = nullptr;
        std::vector<CpuId> cpus;
    };
    std::map<std::string_view, Meaning> meanings;
    for (const Listing* other : other_listings(review, selection)) {
        const std::vector<const Listed*> same = other->exact(selection.raw);
        if (other->unit().cpu.vendor != review.cpu.vendor && !same.empty() &&
            same.front()->entry != nullptr) {
            Meaning& meaning = meanings[same.front()->entry->key];
            meaning.entry = same.front()->entry;
            meaning.cpus.push_back(other->unit().cpu);
        }
    }
    const auto widest = std::ranges::max_element(
        meanings, {}, [](const auto& each) { return each.second.cpus.size(); });
    if (widest == meanings.end()) {
        return "";
    }
    const auto& [entry, cpus] = widest->second;
    return fmt::format(" On {} it is {}.{}", name_models(review, cpus, 4), entry->name,
                       name_successors(review, *entry));
}

std::string name_successors(const Review& review, const Event& foreign) {
    const std::vector<const Table*> tables = review.database.tables_for(review.cpu);
    const bool has_vendors = std::ranges::any_of(
        tables, [](const Table* table) { return is_vendor_source(table->source); });
    std::vector<const Event*> here;
    for (const Table* table : tables) {
        for (const Event& entry : table->events) {
            if (has_vendors == is_vendor_source(table->source) && entry.encodable) {
                here.push_back(&entry);
            }
        }
    }
    std::vector<std::string> names;
    for (const Event* entry : successors_of(foreign, here)) {
        names.push_back(has_vendors ? to_lower(entry->name) : entry->name);
    }
    return names.empty() ? ""
                         : fmt::format(" The closest events on this CPU: {}.", join(names, ", "));
}

} // namespace evcheck::commands
