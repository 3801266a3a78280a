#include "validator/commands/demands.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "validator/commands/linux_scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::commands {
namespace {

/// The vendor's list of general counters for the event; nothing if no entry has one.
std::optional<std::uint64_t> listed_counters(const Listing& listing, const RawConfig& raw,
                                             bool smt) {
    for (const Listed* listed : listing.exact(raw)) {
        if (listed->entry != nullptr && is_vendor_source(listed->entry->source())) {
            const Counters& counters = listed->entry->counters;
            if (counters.kind == CounterKind::general && counters.mask != 0) {
                return !smt && counters.mask_without_smt != 0 ? counters.mask_without_smt
                                                              : counters.mask;
            }
        }
    }
    return std::nullopt;
}

std::optional<SharedValue> extra_value(const Unit& unit, const UsedEvent& event,
                                       const RawConfig& raw) {
    const ExtraRegister* extra = find_extra_register(unit.cpu, unit.pmu, raw.config);
    if (extra == nullptr) {
        return std::nullopt;
    }
    std::set<std::uint64_t> msrs;
    for (const ExtraRegister& other : *extra_registers(unit.cpu, unit.pmu)) {
        if (other.kind == extra->kind) {
            msrs.insert(other.msr);
        }
    }
    // Each generic cache event has a value of its own, which only the kernel knows.
    const std::uint64_t value = event.generic_name.empty() || raw.config1 != 0
                                    ? raw.config1
                                    : std::hash<std::string>{}(event.generic_name);
    return SharedValue{fmt::format("{} MSR", extra->kind == ExtraKind::offcore
                                                 ? "offcore"
                                                 : field_name(extra->kind)),
                       static_cast<unsigned>(msrs.size()), value};
}

std::uint64_t general_counters(const CoreDesign& design, bool smt) {
    const unsigned count = smt ? design.general_counters : design.general_counters_without_smt;
    return (std::uint64_t{1} << count) - 1;
}

std::optional<Demand> core_demand(const Listing& listing, const UsedEvent& event,
                                  const RawConfig& raw, const Supply& supply) {
    const Unit& unit = listing.unit();
    const CoreDesign* design = find_core_design(unit.cpu, unit.pmu);
    const bool goes_to_ibs = unit.cpu.vendor != Vendor::intel && event.precise != 0;
    if (design == nullptr || goes_to_ibs) {
        return std::nullopt;
    }
    if (is_topdown_metric(unit, raw.config)) {
        return Demand{std::uint64_t{1} << (first_metric_counter + (raw.config >> 8 & 7))};
    }
    const std::uint64_t all = general_counters(*design, supply.smt) | ~std::uint64_t{0}
                                                                          << first_fixed_counter;
    const std::uint64_t usable = all & usable_counters(unit, raw.config, event.precise);
    Demand demand{usable != 0 ? usable : all & usable_counters(unit, raw.config, 0), 1,
                  extra_value(unit, event, raw)};
    // A constraint that would leave no counter is another rule's finding, not a lack of room.
    const auto narrow = [&](std::optional<std::uint64_t> allowed) {
        if ((demand.counters & allowed.value_or(0)) != 0) {
            demand.counters &= *allowed;
        }
    };
    if (supply.by_tables && !fixed_counter(unit, raw.config)) {
        narrow(listed_counters(listing, raw, supply.smt));
    }
    if (listing.field("in_tx_cp", raw) != 0) {
        narrow(0b100);
    }
    if (trait(unit, Trait::paired_event) == listing.field("event", raw)) {
        demand.needed = 2;
    }
    return demand;
}

std::optional<Demand> box_demand(const Listing& listing, const RawConfig& raw) {
    const Unit& unit = listing.unit();
    if (listing.pmu().field("counter") != nullptr) {
        return Demand{std::uint64_t{1} << listing.field("counter", raw)};
    }
    // Event 0xff is the fixed counter, or with a umask a free-running one, which is never scarce.
    if (unit.cpu.vendor == Vendor::intel && listing.field("event", raw) == 0xff) {
        return raw.config == 0xff ? std::optional(Demand{std::uint64_t{1} << first_fixed_counter})
                                  : std::nullopt;
    }
    auto counters = allowed_counters(unit, raw.config);
    if (!counters) {
        counters = listed_counters(listing, raw, true);
    }
    if (!counters) {
        return std::nullopt;
    }
    Demand demand{*counters};
    const auto filter = trait(unit, Trait::shared_filter);
    if (filter && raw.config1 != 0 &&
        trait(unit, Trait::shared_filter_event).value_or(raw.config) == raw.config) {
        demand.shared = SharedValue{"filter register", 1, raw.config1 & *filter};
    }
    return demand;
}

/// One physical PMU. Without a number it stands for the boxes that no event names.
using Box = std::pair<std::string, std::optional<unsigned>>;

/// For demands that a perfect scheduler could meet. The kernel tries each beginning of a group
/// alone, and then the whole beside the watchdog, whose demand is the last here and its first.
std::optional<Misfit::Cause> linux_obstacle(const Unit& unit, std::vector<Demand> demands,
                                            const std::vector<RawConfig>& configs, bool smt) {
    for (std::size_t count = 2; count <= configs.size(); ++count) {
        if (!linux_places(std::span(demands).first(count))) {
            return Misfit::Cause::order;
        }
    }
    std::rotate(demands.begin(), demands.begin() + static_cast<std::ptrdiff_t>(configs.size()),
                demands.end());
    if (!linux_places(demands) ||
        (is_core_pmu(unit.pmu) && !linux_shares_registers(unit, configs))) {
        return Misfit::Cause::order;
    }
    const CoreDesign* design = find_core_design(unit.cpu, unit.pmu);
    const bool halved =
        smt && design != nullptr && std::ranges::any_of(configs, [&](const RawConfig& raw) {
            return hardware::halves_counters(unit, raw.config);
        });
    return halved && !linux_places(demands, design->general_counters / 2)
               ? std::optional(Misfit::Cause::halved)
               : std::nullopt;
}

std::optional<Misfit> find_misfit_on(const Review& review, const Box& box, const Events& events,
                                     const Supply& supply) {
    const auto& [pmu, number] = box;
    const Listing& listing = review.listings.here(pmu);
    std::vector<Demand> demands;
    Events owners;
    std::vector<RawConfig> configs;
    for (const UsedEvent* event : events) {
        for (const Selection& selection : event->selections) {
            if (selection.pmu != pmu || (selection.box && selection.box != number)) {
                continue;
            }
            if (auto demand = is_core_pmu(pmu) ? core_demand(listing, *event, selection.raw, supply)
                                               : box_demand(listing, selection.raw)) {
                demands.push_back(std::move(*demand));
                owners.push_back(event);
                configs.push_back(selection.raw);
            }
        }
    }
    if (supply.watchdog && is_core_pmu(pmu)) {
        const RawConfig cycles{.config = alias_config(listing.unit(), "cpu-cycles").value_or(0)};
        if (auto demand = core_demand(listing, {}, cycles, supply)) {
            demands.push_back(std::move(*demand));
        }
    }
    auto shortage = find_shortage(demands);
    const auto cause = shortage ? Misfit::Cause::shortage
                                : linux_obstacle(listing.unit(), demands, configs, supply.smt);
    // The vendor's lists do not steer the kernel's choice.
    if (!cause || (supply.by_tables && cause == Misfit::Cause::order &&
                   !find_misfit_on(review, box, events, {supply.smt, supply.watchdog}))) {
        return std::nullopt;
    }
    Misfit misfit{.pmu =
                      is_core_pmu(pmu) ? (pmu == "cpu" ? "the core" : pmu) : "each " + pmu + " box",
                  .shortage = std::move(shortage).value_or(Shortage{}),
                  .cause = *cause};
    if (cause != Misfit::Cause::shortage) {
        misfit.events = owners;
        misfit.with_watchdog = demands.size() > owners.size();
    }
    for (const std::size_t index : misfit.shortage.demands) {
        if (index < owners.size()) {
            misfit.events.push_back(owners[index]);
        } else {
            misfit.with_watchdog = true;
        }
    }
    return misfit;
}

} // namespace

bool is_topdown_metric(const Unit& unit, std::uint64_t config) {
    return (config & 0xf8ff) == 0x8000 && trait(unit, Trait::topdown_metrics);
}

std::optional<Misfit> find_misfit(const Review& review, const Events& events,
                                  const Supply& supply) {
    std::set<Box> boxes;
    for (const UsedEvent* event : events) {
        for (const Selection& selection : event->selections) {
            boxes.emplace(selection.pmu, selection.box);
        }
    }
    for (const Box& box : boxes) {
        if (auto misfit = find_misfit_on(review, box, events, supply)) {
            return misfit;
        }
    }
    return std::nullopt;
}

} // namespace evcheck::commands
