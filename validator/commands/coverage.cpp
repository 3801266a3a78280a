#include "validator/commands/coverage.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/metric_rules.hpp"
#include "validator/commands/shell/calls.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr std::string_view give_sysfs = "give a copy of its /sys with --sysfs";

std::string option_gap(const Review& review, const PerfOption& option) {
    const PerfCommand& command = review.command;
    const std::string value = option.value ? option.value->value : "";
    if (option.name == "unresolved") {
        return fmt::format("{}, which may hold options; give it a value, or put -- before the "
                           "workload",
                           value);
    }
    if (option.name.empty()) {
        return fmt::format("the option {}, which evcheck does not know", option.lead);
    }
    const Bearing bearing = bearing_of(command.mode, option.name);
    if (bearing == Bearing::none || !option.groups.empty()) {
        return "";
    }
    const std::string written(trim(option_label(option) + " " + value));
    if (is_unresolved(value)) {
        return fmt::format("{}, whose value is not known; assign it in the line or script",
                           written);
    }
    if (bearing == Bearing::examined || asks_for_metrics(command.mode, option) ||
        std::ranges::count(command.options, option.name, &PerfOption::implied_by) != 0) {
        return "";
    }
    return fmt::format(
        "the events that {} adds or changes; give them after -e to have them checked", written);
}

/// A finding that is more than a note has told the user that all is not well.
bool is_faulted(const Review& review, const UsedEvent& event) {
    return std::ranges::any_of(review.problems, [&](const Problem& problem) {
        return problem.finding.severity != Severity::note &&
               std::ranges::count(problem.finding.events, event.text) != 0;
    });
}

bool is_recognised(const Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const RawConfig& raw = selection.raw;
    const bool fixed = event.is_core() ? fixed_counter(listing.unit(), raw.config).has_value()
                                       : review.cpu.vendor == Vendor::intel && raw.config == 0xff;
    return (!event.by_code && raw.config != 0) || selection.entry || fixed ||
           listing.base(raw) != nullptr || !listing.parts(raw).empty() ||
           (event.is_core() &&
            find_extra_register(review.cpu, selection.pmu, raw.config) != nullptr);
}

std::string hardware_gap(const Review& review, const UsedEvent& event) {
    for (const Selection& selection : event.selections) {
        const Listing& listing = review.listing(selection);
        if (!is_recognised(review, event, selection)) {
            return fmt::format("the code of {}: {}; {}", event.text,
                               listing.has_table() ? "no loaded table lists it"
                                                   : "no loaded table covers its PMU",
                               listing.has_vendor_table()
                                   ? "if you have a table that does, give it with --tables"
                                   : "'evcheck fetch' or --tables adds the vendors' tables");
        }
        if (!listing.pmu().fields_are_known) {
            return fmt::format("{}: the terms of {} on the machine are not known; {}", event.text,
                               selection.pmu, give_sysfs);
        }
    }
    return "";
}

/// Of a PMU that only the machine can describe, such as power or msr.
std::string machine_gap(const Review& review, const UsedEvent& event) {
    const Pmu* pmu = review.machine_pmu(event.spec.pmu);
    if (pmu == nullptr) {
        return fmt::format("whether the machine has {}; {}", event.text, give_sysfs);
    }
    const bool known = std::ranges::all_of(event.spec.terms, [&](const Term& term) {
        return is_perf_term(term.name) || pmu->alias(term.name) != nullptr;
    });
    return known
               ? ""
               : fmt::format(
                     "the terms of {}; 'perf list --details' on the machine shows those of its PMU",
                     event.text);
}

std::string kind_gap(const Review& review, const UsedEvent& event) {
    const bool is_bare = std::ranges::all_of(event.spec.terms, is_perf_term, &Term::name);
    switch (event.kind) {
    case EventKind::hardware:
        return hardware_gap(review, event);
    case EventKind::unresolved:
        return fmt::format("{}, whose value is not known; assign it in the line or script",
                           event.text);
    case EventKind::software:
        if (is_bare && find_other_event(event.unknown_name()) != nullptr) {
            return "";
        }
        return fmt::format("whether the kernel takes {}; 'perf list' on the machine shows what it "
                           "has",
                           event.text);
    case EventKind::ibs:
        return is_bare ? "" : machine_gap(review, event);
    case EventKind::package:
    case EventKind::free_running:
        return machine_gap(review, event);
    default:
        return fmt::format("the code and the counter of {}", event.text);
    }
}

/// The modifiers and perf's own terms that the rules understand, or that no driver can refuse.
std::string setting_gap(const UsedEvent& event) {
    if (const std::size_t at = event.modifiers.find_first_not_of("ukhpPGHSDIWe");
        at != std::string::npos) {
        return fmt::format("the modifier :{} of {}", event.modifiers[at], event.text);
    }
    const auto plain = words("name period freq branch_type time call-graph stack-size max-stack nr "
                             "inherit no-inherit overwrite no-overwrite percore metric-id");
    for (const Term& term : event.spec.terms) {
        if (is_perf_term(term.name) && std::ranges::count(plain, term.name) == 0) {
            return fmt::format("the term {} of {}", term.name, event.text);
        }
    }
    return "";
}

std::string cpu_gap(const Review& review) {
    if (find_model(review.cpu) == nullptr) {
        return "counters and precise levels: evcheck has no data on this CPU";
    }
    const bool newer = std::ranges::any_of(review.events, [&](const UsedEvent& event) {
        return std::ranges::any_of(event.selections, [&](const Selection& selection) {
            return trait(review.unit(selection), Trait::driver_not_read).has_value();
        });
    });
    return newer ? "what the kernel refuses on this CPU: evcheck has no data on its driver" : "";
}

} // namespace

std::vector<std::string> unexamined_parts(const Review& review) {
    std::vector<std::string> gaps;
    const auto add = [&](std::string gap) {
        if (!gap.empty() && std::ranges::count(gaps, gap) == 0) {
            gaps.push_back(std::move(gap));
        }
    };
    add(cpu_gap(review));
    for (const PerfOption& option : review.command.options) {
        add(option_gap(review, option));
    }
    for (const UsedEvent& event : review.events) {
        if (!is_faulted(review, event)) {
            add(kind_gap(review, event));
            add(setting_gap(event));
        }
    }
    std::ranges::for_each(review.unchecked, add);
    // parse_perf_command reads one command; explain_script gives each of a line its own review.
    if (shell::mentions_call(review.command.tail) || shell::mentions_call(review.command.after)) {
        add("the further perf commands of the line");
    }
    if (gaps.empty() && review.problems.empty() && review.events.empty() &&
        !review.command.has("null") && !asks_for_metrics(review.command)) {
        add("any event, since the command names none");
    }
    return gaps;
}

} // namespace evcheck::commands
