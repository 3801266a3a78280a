// Precise events: Intel's PEBS, and AMD's IBS, to which the kernel forwards some.
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr unsigned highest_ibs_level = 2;

/// Also takes libpfm4's attribute off.
Repair set_level(const UsedEvent& event, unsigned level) {
    Repair repair = drop_modifiers(event, "pP");
    repair.apply = [drop = std::move(repair.apply), place = event.place, level,
                    attribute = fmt::format(":precise={}", event.precise)](PerfCommand& command) {
        drop(command);
        EventSpec& spec = command.event_at(place);
        if (contains(spec.name, attribute)) {
            spec.name = replace_all(spec.name, attribute,
                                    level == 0 ? "" : fmt::format(":precise={}", level));
        } else {
            spec.modifiers.append(level, 'p');
        }
    };
    return repair;
}

bool is_cycles(const Selection& selection) {
    return (selection.raw.config &
            (select_bits::code | select_bits::threshold | select_bits::any_thread)) == 0x3c;
}

std::optional<std::uint64_t> highest_level(const Review& review, const Selection& selection) {
    if (const Pmu* pmu = review.machine_pmu(selection.pmu);
        pmu != nullptr && pmu->caps.contains("max_precise")) {
        return parse_number(pmu->caps.at("max_precise"));
    }
    const CoreDesign* design = find_core_design(review.cpu, selection.pmu);
    return design == nullptr ? std::nullopt : std::optional(design->max_precise);
}

bool check_level(Review& review, const UsedEvent& event, const Selection& selection) {
    const CoreDesign* design = find_core_design(review.cpu, selection.pmu);
    const std::optional<std::uint64_t> highest = highest_level(review, selection);
    const bool withheld = highest == 0U && design != nullptr && design->max_precise != 0;
    if (!highest || event.precise <= *highest) {
        return false;
    }
    review.report(
        "precise-level", Severity::error, event,
        fmt::format("{} asks for precise level {}, above this CPU's highest, which is {}, "
                    "so the kernel refuses it (EOPNOTSUPP).{}",
                    event.text, event.precise, *highest,
                    withheld ? " The model has PEBS, but this machine offers none, as is "
                               "usual for the guest of a hypervisor."
                             : " The modifier :P takes the highest level that there is."),
        set_level(event, static_cast<unsigned>(*highest)));
    return true;
}

bool check_cycles_alias(Review& review, const UsedEvent& event, const Selection& selection) {
    const auto alias = trait(review.unit(selection), Trait::precise_cycles_alias);
    if (!alias) {
        return false;
    }
    // perf record and perf top ask for it unasked, and it works under most kernels.
    const bool is_usual =
        event.precise == 0 && !trait(review.unit(selection), Trait::few_precise_events);
    review.report(
        "precise-cycles-alias", is_usual ? Severity::note : Severity::warning, event,
        fmt::format("{} has PEBS on few events, and cycles is not one of them. For {} the "
                    "kernel substitutes an alias based on retired instructions ({}), which "
                    "some kernels reject or leave silent. Use plain cycles, or probe the "
                    "machine with 'evcheck doctor'.",
                    review.place_name(selection),
                    event.implied_by ? "perf's default, " + event.text + "," : event.text,
                    hex(*alias)),
        set_level(event, 0));
    return true;
}

/// Whether tables mark other events as precise, and none with this event code. They often mark only
/// some umasks of a code that has PEBS, so a code is the finest that can be relied on.
bool tables_deny_pebs(const Listing& listing, const RawConfig& raw) {
    const auto is_precise = [](const Listed& listed) {
        return listed.entry != nullptr &&
               (listed.entry->pebs == Pebs::yes || listed.entry->pebs == Pebs::only);
    };
    const std::vector<const Listed*> family = listing.family(raw);
    return !family.empty() && std::ranges::any_of(listing.all(), is_precise) &&
           std::ranges::none_of(family, [&](const Listed* listed) { return is_precise(*listed); });
}

bool check_pebs(Review& review, const UsedEvent& event, const Selection& selection) {
    const Unit unit = review.unit(selection);
    const std::uint64_t config = selection.raw.config;
    if (precise_counters(unit, config) == 0U) {
        const bool for_flags = precise_counters(unit, config & select_bits::code) != 0U;
        review
            .report(
                "no-pebs", Severity::error, event,
                fmt::format("{} cannot be precise on {}: {}, so the kernel refuses it (EINVAL).",
                            event.text, review.place_name(selection),
                            for_flags ? "PEBS cannot be combined with cmask, inv, edge or any"
                                      : "it is not one of the events that have PEBS"),
                set_level(event, 0))
            .evidence = {kernel_evidence("arch/x86/events/intel/ds.c lists the precise events.")};
        return true;
    }
    const bool instructions = fixed_counter(unit, config) == 0U;
    if (!instructions && !trait(unit, Trait::pebs_on_all_events) &&
        tables_deny_pebs(review.listing(selection), selection.raw)) {
        review.report(
            "no-pebs", Severity::warning, event,
            fmt::format(
                "No table says that {} supports PEBS on {}. The kernel opens it as a precise "
                "event all the same, and then few or no samples arrive.",
                event.text, review.place_name(selection)),
            set_level(event, 0));
        return true;
    }
    if (usable_counters(unit, config, event.precise) == 0) {
        review.report("precise-level", Severity::error, event,
                      fmt::format("Precise level 3 needs a counter that {} may not use, so the "
                                  "kernel refuses it (EINVAL). Level 2 is its highest.",
                                  event.text),
                      set_level(event, 2));
        return true;
    }
    return false;
}

bool is_load_latency(const Review& review, const Selection& selection) {
    const ExtraRegister* extra =
        find_extra_register(review.cpu, selection.pmu, selection.raw.config);
    return extra != nullptr && extra->kind == ExtraKind::load_latency;
}

bool check_load_helper(Review& review, const UsedEvent& event, const Selection& selection) {
    const auto helper = trait(review.unit(selection), Trait::load_helper);
    const bool wants_source = review.command.has("data") || review.command.mode == PerfMode::mem ||
                              review.command.mode == PerfMode::c2c;
    if (!helper || !wants_source || !is_load_latency(review, selection)) {
        return false;
    }
    for (const UsedEvent* member : review.group_of(event)) {
        if (member->place < event.place && !member->selections.empty() &&
            (member->selections.front().raw.config & select_bits::code) == *helper) {
            return false;
        }
    }
    EventGroup group = review.command.options[event.place.option].groups[event.place.group];
    group.braced = true;
    group.events.insert(group.events.begin(), parse_event_spec(selection.pmu + "/mem-loads-aux/"));
    review.report("load-helper", Severity::error, event,
                  fmt::format("On {} the data source of {} can be sampled only with mem-loads-aux "
                              "before it in its group; alone it is refused (ENODATA).",
                              review.place_name(selection), event.text),
                  replace_group(event, {group}));
    return true;
}

void check_ibs_period(Review& review, const UsedEvent& event) {
    const auto period = parse_number(review.command.value("count").value_or(""));
    if (period && *period % 16 != 0 && event.term("period") == nullptr) {
        const std::string rounded = std::to_string(*period - *period % 16 + 16);
        review.report("ibs", Severity::note, event,
                      fmt::format("{} is sampled by IBS, whose period is a multiple of 16, so the "
                                  "kernel rounds {} down. It would keep {}.",
                                  event.text, *period, rounded),
                      {[rounded](PerfCommand& command) { command.set_value("count", rounded); }});
    }
}

void check_ibs_use(Review& review, const UsedEvent& event) {
    const bool user = event.has_modifier('u') || review.command.has("all-user");
    const bool kernel = event.has_modifier('k') || review.command.has("all-kernel");
    if (user != kernel && event.term("swfilt") == nullptr) {
        review.report("ibs", Severity::warning, event,
                      fmt::format("{} is sampled by IBS, which cannot tell user from kernel mode. "
                                  "Linux 6.12 refuses :u and :k on it (EINVAL).",
                                  event.text),
                      event.has_modifier('u') || event.has_modifier('k')
                          ? drop_modifiers(event, "uk")
                          : Repair{});
    } else {
        check_ibs_period(review, event);
    }
}

void check_ibs_event(Review& review, const UsedEvent& event) {
    if (review.cpu.vendor == Vendor::intel) {
        return; // check_names reports the PMU
    }
    if (review.command.mode == PerfMode::stat && event.term("config") == nullptr) {
        review.report("ibs", Severity::error, event,
                      fmt::format("{} can only sample, and perf stat sets no period, so the kernel "
                                  "refuses it (EINVAL). Use perf record.",
                                  event.text));
        return;
    }
    const Events group = review.group_of(event);
    if (std::ranges::any_of(group, [&](const UsedEvent* other) {
            return other->place < event.place && other->spec.pmu == event.spec.pmu;
        })) {
        review.report("ibs", Severity::error, event,
                      fmt::format("A group can hold only one event of {}; the kernel refuses {} "
                                  "(EINVAL).",
                                  event.spec.pmu, event.text));
        return;
    }
    check_ibs_use(review, event);
}

void check_amd(Review& review, const UsedEvent& event, const Selection& selection) {
    const bool forwarded = selection.raw.config == 0x76 || selection.raw.config == 0xc1;
    if (!forwarded) {
        review.report("ibs", Severity::error, event,
                      fmt::format("AMD has no PEBS. The kernel forwards precise cycles (r76) and "
                                  "micro-ops (rc1), with exactly these codes, to IBS, and refuses "
                                  "{} (ENOENT). Drop :p, or sample ibs_op//.",
                                  event.text),
                      set_level(event, 0));
    } else if (event.precise > highest_ibs_level) {
        review.report("precise-level", Severity::error, event,
                      fmt::format("{} asks for precise level {}, above the highest that AMD's IBS "
                                  "offers, which is 2, so the kernel refuses it (EOPNOTSUPP).",
                                  event.text, event.precise),
                      set_level(event, highest_ibs_level));
    } else if (std::ranges::any_of(review.group_of(event), [&](const UsedEvent* other) {
                   return other != &event && other->is_core();
               })) {
        review.report(
            "ibs", Severity::error, event,
            fmt::format("{} goes to IBS, which is a PMU of its own, so the kernel refuses "
                        "it in a group with other core events (EINVAL).",
                        event.text),
            set_level(event, 0));
    } else {
        check_ibs_use(review, event);
    }
}

bool check_intel(Review& review, const UsedEvent& event, const Selection& selection) {
    if (check_level(review, event, selection)) {
        return true;
    }
    if (is_cycles(selection)) {
        return check_cycles_alias(review, event, selection);
    }
    return check_pebs(review, event, selection) || check_load_helper(review, event, selection);
}

void check_plain_use(Review& review, const UsedEvent& event) {
    if (event.has_modifier('P') && review.command.samples() && !event.selections.empty() &&
        is_cycles(event.selections.front()) &&
        highest_level(review, event.selections.front()) > 0U) {
        check_cycles_alias(review, event, event.selections.front());
    }
    if (review.command.mode != PerfMode::specs && !event.has_modifier('P') &&
        !event.selections.empty() && is_load_latency(review, event.selections.front())) {
        review.report("needs-precise", Severity::note, event,
                      fmt::format("{} picks loads at random for PEBS records, and its count is not "
                                  "a number of loads. Sample it with perf record and :p.",
                                  event.text));
    }
}

void check_period(Review& review, const UsedEvent& event, const Selection& selection) {
    const auto period = review.period(event);
    const std::uint64_t least =
        hardware::shortest_period(review.unit(selection), selection.raw.config, event.precise);
    if (!period || *period == 0 || *period >= least) {
        return;
    }
    const std::string text = std::to_string(least);
    EventSpec spec = event.spec;
    for (Term& term : spec.terms) {
        term.value = term.name == "period" ? text : term.value;
    }
    review.report("sample-period", Severity::error, std::vector{event.text},
                  fmt::format("On {} the sample period of {} must be at least {}, so the kernel "
                              "refuses {} (EINVAL).",
                              review.place_name(selection), event.text, least, *period),
                  spec != event.spec
                      ? replace_event(event, spec)
                      : Repair{[text](PerfCommand& command) { command.set_value("count", text); }});
}

} // namespace

void check_precise(Review& review) {
    for (const UsedEvent& event : review.events) {
        if (event.is_core() && review.command.samples() && review.samples(event)) {
            for (const Selection& selection : event.selections) {
                check_period(review, event, selection);
            }
        }
        if (event.kind == EventKind::ibs) {
            check_ibs_event(review, event);
        } else if (!event.is_core()) {
            continue;
        } else if (event.precise == 0) {
            if (std::ranges::none_of(event.selections, [&](const Selection& selection) {
                    return check_load_helper(review, event, selection);
                })) {
                check_plain_use(review, event);
            }
        } else if (review.command.mode == PerfMode::stat) {
            review
                .report("precise-counting", Severity::error, event,
                        fmt::format("A precise event needs sampling, and perf stat only counts, so "
                                    "the kernel refuses {}. Drop :p, which changes nothing about a "
                                    "count, or use perf record.",
                                    event.text),
                        set_level(event, 0))
                .evidence = {kernel_evidence("arch/x86/events/core.c returns EINVAL for precise_ip "
                                             "without a sample period.")};
        } else {
            for (const Selection& selection : event.selections) {
                if (review.cpu.vendor != Vendor::intel) {
                    check_amd(review, event, selection);
                } else if (check_intel(review, event, selection)) {
                    break;
                }
            }
        }
    }
}

} // namespace evcheck::commands
