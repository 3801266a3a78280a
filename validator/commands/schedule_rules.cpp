// Whether groups fit on the counters, and when events take turns.
#include "eventdb/support/text.hpp"
#include "validator/commands/counter_fit.hpp"
#include "validator/commands/demands.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// The most that the machine may offer, by what is known of it.
Supply best_case(const MachineState& machine) {
    return {.smt = machine.smt.value_or(false), .watchdog = machine.nmi_watchdog.value_or(false)};
}

/// A machine with the usual settings, where its own are not known.
Supply usual_case(const MachineState& machine) {
    return {.smt = machine.smt.value_or(true), .watchdog = machine.nmi_watchdog.value_or(true)};
}

/// Each event goes into the first part that has room for it.
std::vector<Events> split_to_fit(const Review& review, const Events& events) {
    Supply supply = usual_case(review.machine);
    supply.by_tables = true;
    std::vector<Events> parts;
    for (const UsedEvent* event : events) {
        const auto part = std::ranges::find_if(parts, [&](Events trial) {
            trial.push_back(event);
            return !find_misfit(review, trial, supply);
        });
        if (part == parts.end()) {
            parts.push_back({event});
        } else {
            part->push_back(event);
        }
    }
    return parts;
}

std::string spell_parts(const std::vector<Events>& parts) {
    std::vector<std::string> texts;
    texts.reserve(parts.size());
    for (const Events& part : parts) {
        texts.push_back(fmt::format("{{{}}}", join(texts_of(part), ",")));
    }
    return enumerate(texts, 4);
}

std::string describe_misfit(const Misfit& misfit) {
    const std::string names = enumerate(texts_of(misfit.events));
    const std::string_view watchdog = misfit.with_watchdog ? " and the NMI watchdog" : "";
    if (misfit.cause == Misfit::Cause::halved) {
        return fmt::format(
            "with Hyper-Threading on, an event 0xd0 to 0xd3 makes the kernel use only half "
            "the general counters, because of an erratum, and {}{} need more",
            names, watchdog);
    }
    if (misfit.cause == Misfit::Cause::order) {
        return fmt::format("the kernel gives each event the first free counter or register that it "
                           "may use, and in this "
                           "order that leaves none for one of {}{}",
                           names, watchdog);
    }
    if (const auto& shared = misfit.shortage.shared) {
        return fmt::format("{} need more different values than the {} of {} can hold", names,
                           counted(shared->registers, shared->register_name), misfit.pmu);
    }
    return fmt::format("{} ({}){} can use only {} of {}", counted(misfit.events.size(), "event"),
                       names, watchdog, describe_counters(misfit.shortage.counters), misfit.pmu);
}

struct Verdict {
    std::string_view rule;
    Severity severity = Severity::error;
    Misfit misfit;
    std::string_view consequence;
};

/// Tries the group under ever less generous assumptions.
std::optional<Verdict> judge_group(const Review& review, const Events& group) {
    Supply supply = best_case(review.machine);
    supply.watchdog = false;
    if (auto misfit = find_misfit(review, group, supply)) {
        const bool opens = misfit->cause == Misfit::Cause::halved;
        return Verdict{"group-fit", Severity::error, std::move(*misfit),
                       opens ? "The group opens but never runs, and perf shows <not counted>."
                             : "The kernel refuses the group, and perf shows <not counted> or <not "
                               "supported>."};
    }
    if (auto misfit = find_misfit(review, group, best_case(review.machine))) {
        return Verdict{"watchdog", Severity::error, std::move(*misfit),
                       "The group opens but never runs, and perf shows <not counted>. 'sudo sysctl "
                       "kernel.nmi_watchdog=0' frees the watchdog's counter."};
    }
    supply.smt = usual_case(review.machine).smt;
    if (auto misfit = find_misfit(review, group, supply)) {
        return Verdict{"group-fit", Severity::warning, std::move(*misfit),
                       "It fits only where Hyper-Threading is off, which doubles the counters "
                       "(--smt off); elsewhere perf shows <not counted> or <not supported>."};
    }
    supply.by_tables = true;
    if (auto misfit = find_misfit(review, group, supply)) {
        return Verdict{"group-fit", Severity::warning, std::move(*misfit),
                       "Only the vendor's table has that limit. The kernel runs the group, and the "
                       "counts may be wrong."};
    }
    auto misfit = find_misfit(review, group, usual_case(review.machine));
    if (!misfit) {
        return std::nullopt;
    }
    if (review.machine.nmi_watchdog) {
        return Verdict{"watchdog", Severity::error, std::move(*misfit),
                       "The group opens but never runs, and perf shows <not counted>. 'sudo sysctl "
                       "kernel.nmi_watchdog=0' frees the watchdog's counter."};
    }
    return Verdict{"watchdog", Severity::note, std::move(*misfit),
                   "Where the watchdog is on, as it is by default, perf shows <not counted>; 'sudo "
                   "sysctl kernel.nmi_watchdog=0' frees its counter."};
}

/// Returns whether the group can run as it stands.
bool check_fit(Review& review, const Events& group, bool by_option) {
    const auto verdict = judge_group(review, group);
    if (!verdict) {
        return true;
    }
    const std::string cause = describe_misfit(verdict->misfit);
    if (group.front()->has_modifier('W') && verdict->rule == "group-fit") {
        review.report("multiplexing", Severity::note, texts_of(group),
                      fmt::format("The weak group does not fit: {}. perf dissolves it, and the "
                                  "events take turns.",
                                  cause));
        return false;
    }
    const std::vector<Events> parts = split_to_fit(review, group);
    review.report(verdict->rule, verdict->severity, texts_of(group),
                  fmt::format("The group does not fit{}: {}. {} These groups fit, and take turns: "
                              "{}.",
                              verdict->rule == "watchdog" ? " beside the NMI watchdog" : "", cause,
                              verdict->consequence, spell_parts(parts)),
                  by_option ? Repair{[](PerfCommand& command) { command.remove("group"); }}
                            : split_group(review, parts));
    return false;
}

void check_multiplexing(Review& review, Events all) {
    // The runs are offered as groups, which one unsupported event would spoil.
    std::erase_if(all, [](const UsedEvent* event) { return event->selections.empty(); });
    const auto misfit = find_misfit(review, all, usual_case(review.machine));
    if (!misfit) {
        return;
    }
    const bool certain = find_misfit(review, all, best_case(review.machine)).has_value();
    review.report(
        "multiplexing", Severity::note, texts_of(misfit->events),
        fmt::format(
            "{} events will be multiplexed: {}. They take turns, and perf scales each count "
            "up from the time that it ran. For exact counts, use {}.",
            certain ? "The" : "With the usual settings for SMT and the NMI watchdog, the",
            describe_misfit(*misfit),
            all.size() > 64 ? std::string("several runs")
                            : "one run each for " + spell_parts(split_to_fit(review, all))));
}

} // namespace

void check_scheduling(Review& review) {
    Events all;
    all.reserve(review.events.size());
    bool groups_fit = true;
    for (const UsedEvent& event : review.events) {
        all.push_back(&event);
        if (event.place.member == 1) {
            groups_fit = check_fit(review, review.group_of(event), false) && groups_fit;
        }
    }
    if (groups_fit && review.command.has("group") && all.size() > 1) {
        check_fit(review, all, true);
    } else if (groups_fit) {
        check_multiplexing(review, all);
    }
}

} // namespace evcheck::commands
