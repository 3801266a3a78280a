// What PMUs outside the cores cannot do, and which CPUs and sockets a command's target selects.
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/placement.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {
namespace {

constexpr std::array<std::string_view, 6> process_options{
    "pid", "tid", "uid", "cgroup", "for-each-cgroup", "per-thread"};

template <typename Predicate>
Events select(const Review& review, Predicate wanted) {
    Events found;
    for (const UsedEvent& event : review.events) {
        if (wanted(event)) {
            found.push_back(&event);
        }
    }
    return found;
}

/// The option that ties the command to processes, as written; empty if there is none.
std::string process_option(const PerfCommand& command) {
    for (const PerfOption& option : command.options) {
        if (std::ranges::count(process_options, option.name) != 0) {
            return option_label(option);
        }
    }
    return "";
}

/// Or may, in a variable.
bool names_cpus(const PerfCommand& command) {
    return command.has("all-cpus") || command.has("cpu") || command.has("unresolved");
}

void count_system_wide(PerfCommand& command) {
    for (const std::string_view option : process_options) {
        command.remove(option);
    }
    if (!names_cpus(command)) {
        command.options.insert(command.options.begin(), {.name = "all-cpus", .lead = "-a"});
    }
}

/// perf stat with the same events, CPUs and workload.
void count_instead(PerfCommand& command) {
    std::erase_if(command.options, [](const PerfOption& option) {
        return option.groups.empty() && option.name != "cpu" && option.name != "all-cpus";
    });
    command.head.back() = plain_word("stat");
    command.mode = PerfMode::stat;
    count_system_wide(command);
}

Repair remove_events(const Events& events) {
    std::vector<EventPlace> places;
    places.reserve(events.size());
    for (const UsedEvent* event : events) {
        places.insert(places.begin(), event->place); // the last first, so that the others stay put
    }
    return {[places](PerfCommand& command) {
        for (const EventPlace& place : places) {
            std::vector<EventSpec>& members = command.group_at(place).events;
            members.erase(members.begin() + static_cast<std::ptrdiff_t>(place.member));
        }
        for (PerfOption& option : command.options) {
            std::erase_if(option.groups,
                          [](const EventGroup& group) { return group.events.empty(); });
        }
    }};
}

bool cannot_filter(const UsedEvent& event) {
    return event.is_uncore() || event.kind == EventKind::free_running;
}

bool check_sampling(Review& review) {
    const Events sampled = select(review, [&](const UsedEvent& event) {
        return cannot_filter(event) && review.command.samples() && review.samples(event);
    });
    if (sampled.empty()) {
        return false;
    }
    const bool alone = sampled.size() == review.events.size();
    review.report("uncore-sampling", Severity::error, texts_of(sampled),
                  fmt::format("perf {} samples, and the PMU of {} cannot: its counts belong to no "
                              "instruction, and the kernel refuses the event. Count it with {}perf "
                              "stat -a; -I 1000 gives a count for each second.",
                              to_string(review.command.mode), enumerate(texts_of(sampled)),
                              alone ? "" : "a separate "),
                  alone ? Repair{count_instead} : remove_events(sampled));
    return true;
}

void check_modifiers(Review& review) {
    constexpr std::string_view refused = "ukhIGHp";
    for (const UsedEvent* event : select(review, cannot_filter)) {
        std::string letters = event->modifiers;
        std::erase_if(letters, [&](char c) { return refused.find(c) == std::string_view::npos; });
        const bool all_levels =
            event->has_modifier('u') && event->has_modifier('k') && event->has_modifier('h');
        if (!letters.empty() && !all_levels) {
            review.report("uncore-modifier", Severity::error, *event,
                          fmt::format("{} cannot take :{}. Its PMU cannot tell user from kernel "
                                      "mode, and has no precise samples.",
                                      event->text, letters),
                          drop_modifiers(*event, refused));
        }
    }
    const Events affected = select(review, cannot_filter);
    for (const std::string_view option : {"all-user", "all-kernel"}) {
        if (review.command.has(option) && !affected.empty()) {
            review.report("uncore-modifier", Severity::error, texts_of(affected),
                          fmt::format("--{} applies to {} too, whose PMU cannot tell user from "
                                      "kernel mode, so the kernel refuses it (EINVAL).",
                                      option, enumerate(texts_of(affected))),
                          {[option](PerfCommand& command) { command.remove(option); }});
        }
    }
}

bool check_process(Review& review, const Events& uncore) {
    const PerfCommand& command = review.command;
    const std::string option = process_option(command);
    if (option.empty() && (names_cpus(command) || !command.has_workload())) {
        return false;
    }
    const std::string names = enumerate(texts_of(uncore));
    if (option.empty() && counts_only_uncore(review)) {
        review.report("uncore-scope", Severity::note, texts_of(uncore),
                      fmt::format("Uncore events cannot follow a process, so perf counts {} "
                                  "system-wide, as with -a: other processes and devices count too.",
                                  names));
        return true;
    }
    review
        .report("uncore-process", Severity::error, texts_of(uncore),
                fmt::format("The uncore counts per socket and cannot follow a process, so {} is "
                            "refused {}. Use -a or -C; all events of the command then count "
                            "whatever runs there.",
                            names,
                            option.empty() ? "when perf attaches it to the workload"
                                           : "with " + option),
                {count_system_wide})
        .evidence = {kernel_evidence(
        "perf_event_open returns EINVAL for an uncore event with a process or a control group.")};
    return true;
}

/// perf counts an event of its own tables once for each socket (PerPkg, tools/perf/util/stat.c).
bool can_count_twice(const Review& review, const Events& uncore) {
    return !review.command.has("no-aggr") &&
           std::ranges::any_of(uncore, [](const UsedEvent* event) {
               return event->selections.empty() || !event->selections.front().entry ||
                      !is_vendor_source(event->selections.front().entry->source());
           });
}

Repair choose_cpus(const std::vector<unsigned>& cpus) {
    return {[list = format_number_list(cpus)](PerfCommand& command) {
        command.set_value("cpu", list);
    }};
}

void check_sockets_blindly(Review& review, const Events& uncore,
                           const std::vector<unsigned>& cpus) {
    const std::string list = format_number_list(cpus);
    const std::string names = enumerate(texts_of(uncore));
    // Two neighbours are two sockets where the numbering alternates; a longer run hardly ever is.
    const auto run = std::ranges::find_if(cpus, [&](unsigned cpu) {
        return std::ranges::binary_search(cpus, cpu + 1) &&
               std::ranges::binary_search(cpus, cpu + 2);
    });
    if (run != cpus.end() && can_count_twice(review, uncore)) {
        review.report(
            "socket-twice", Severity::warning, texts_of(uncore),
            fmt::format("With -C {}, perf opens {} once per CPU, and each counts its whole "
                        "socket. CPUs that share a socket count the same traffic twice "
                        "or more. Name one CPU per socket, or use -a.",
                        list, names),
            {[](PerfCommand& command) {
                command.remove("cpu");
                count_system_wide(command);
            }});
        return;
    }
    review.report(
        "uncore-scope", Severity::note, texts_of(uncore),
        cpus.size() == 1
            ? fmt::format("For {}, perf counts the whole socket that holds CPU {}, not that CPU "
                          "alone. With --sysfs, explain says which socket.",
                          names, list)
            : fmt::format("For {}, perf counts the whole socket of each of the CPUs {}{}. With "
                          "--sysfs, explain says which sockets.",
                          names, list,
                          can_count_twice(review, uncore)
                              ? ", and a socket twice if two of them share it"
                              : ""));
}

void check_sockets(Review& review, const Events& uncore, const std::vector<unsigned>& cpus) {
    std::map<Die, std::vector<unsigned>> by_die;
    for (const unsigned cpu : cpus) {
        if (const auto found = review.machine.online_cpus.find(cpu);
            found != review.machine.online_cpus.end()) {
            by_die[found->second].push_back(cpu);
        }
    }
    const bool has_dies = std::ranges::any_of(review.machine.online_cpus,
                                              [](const auto& cpu) { return cpu.second.die != 0; });
    std::vector<std::string> sockets;
    std::vector<unsigned> one_each;
    for (const auto& [die, members] : by_die) {
        sockets.push_back(fmt::format("socket {}{}, which holds CPU{} {}", die.socket,
                                      has_dies ? fmt::format(" die {}", die.die) : "",
                                      members.size() == 1 ? "" : "s", format_number_list(members)));
        one_each.push_back(members.front());
    }
    std::ranges::sort(one_each);
    const std::string scope = fmt::format("For {}, perf counts the whole of {}",
                                          enumerate(texts_of(uncore)), join(sockets, ", and of "));
    if (std::ranges::any_of(by_die, [](const auto& die) { return die.second.size() > 1; }) &&
        can_count_twice(review, uncore)) {
        review.report("socket-twice", Severity::warning, texts_of(uncore),
                      scope + ". It opens an event once per CPU and adds up, so it counts the same "
                              "socket twice or more. Name one CPU per socket.",
                      choose_cpus(one_each));
    } else if (!sockets.empty()) {
        review.report("uncore-scope", Severity::note, texts_of(uncore), scope + ".");
    }
}

/// A hybrid's core PMU, and an AMD memory controller, exist only for some CPUs.
void check_reach(Review& review, const UsedEvent& event, const Placement& placement) {
    if (event.selections.size() != 1 || (!event.is_core() && !placement.by_option)) {
        return;
    }
    const std::vector<unsigned>& cpus = placement.cpus;
    const Selection& selection = event.selections.front();
    const Pmu* pmu = review.machine_pmu(selection.pmu, selection.box);
    if (pmu == nullptr && event.is_core() && selection.pmu != "cpu") {
        review.unchecked.push_back(
            fmt::format("whether {} is a CPU of {}; give a copy of the machine's /sys with --sysfs",
                        placement.written, selection.pmu));
    }
    if (pmu == nullptr || pmu->cpus.empty() || (!event.is_core() && !selection.box)) {
        return;
    }
    const auto socket = [&](unsigned cpu) {
        const auto found = review.machine.online_cpus.find(cpu);
        return found == review.machine.online_cpus.end() ? 0 : found->second.socket;
    };
    const auto reaches = [&](unsigned chosen, unsigned own) {
        return event.is_core() ? chosen == own : socket(chosen) == socket(own);
    };
    if (std::ranges::find_first_of(cpus, pmu->cpus, reaches) == cpus.end()) {
        review.report("wrong-cpu", Severity::error, event,
                      fmt::format("{} needs the PMU {}, which serves {}CPU{} {}, but {} selects "
                                  "none of them, so nothing is counted.",
                                  event.text, pmu->name, event.is_core() ? "" : "the socket of ",
                                  pmu->cpus.size() == 1 ? "" : "s", format_number_list(pmu->cpus),
                                  placement.written),
                      placement.by_option ? choose_cpus(pmu->cpus) : Repair{});
    }
}

void check_aggregation(Review& review) {
    const PerfCommand& command = review.command;
    if (command.mode != PerfMode::stat || names_cpus(command) ||
        (process_option(command).empty() &&
         (!command.has_workload() || counts_only_uncore(review)))) {
        return;
    }
    for (const std::string_view option :
         {"per-socket", "per-die", "per-core", "per-node", "per-cache", "per-cluster", "no-aggr"}) {
        if (command.has(option)) {
            review.report("needs-all-cpus", Severity::error, {std::string("--").append(option)},
                          fmt::format("perf refuses --{} unless it counts CPUs and not processes. "
                                      "Add -a.",
                                      option),
                          {count_system_wide});
        }
    }
}

} // namespace

bool counts_only_uncore(const Review& review) {
    return !review.events.empty() && !review.command.has("detailed") &&
           std::ranges::all_of(review.events, [](const UsedEvent& event) {
               return event.is_uncore() || event.spec.name == "duration_time";
           });
}

void check_uncore(Review& review) {
    if (check_sampling(review)) {
        return;
    }
    check_modifiers(review);
    Events uncore = select(review, [](const UsedEvent& event) { return event.is_uncore(); });
    if (uncore.empty() || review.command.mode != PerfMode::stat || check_process(review, uncore)) {
        return;
    }
    // These have an instance per core or per cache slice, not per socket.
    std::erase_if(uncore, [](const UsedEvent* event) {
        return event->spec.pmu.ends_with("_core") ||
               (!event->selections.empty() && event->selections.front().pmu == "amd_l3");
    });
    const auto cpus = chosen_cpus(review.command);
    if (!cpus || uncore.empty()) {
        return;
    }
    if (review.machine.online_cpus.empty()) {
        check_sockets_blindly(review, uncore, *cpus);
    } else {
        check_sockets(review, uncore, *cpus);
    }
}

void check_targets(Review& review) {
    check_aggregation(review);
    check_core_type_option(review);
    const std::optional<Placement> placement = find_placement(review.command);
    if (!placement) {
        return;
    }
    std::vector<unsigned> online;
    std::vector<unsigned> absent;
    if (placement->by_option && !review.machine.online_cpus.empty()) {
        for (const unsigned cpu : placement->cpus) {
            (review.machine.online_cpus.contains(cpu) ? online : absent).push_back(cpu);
        }
    }
    if (!absent.empty()) {
        review.report("wrong-cpu", Severity::error, {placement->written},
                      fmt::format("The machine has no online CPU {}; its highest is {}.",
                                  format_number_list(absent),
                                  review.machine.online_cpus.rbegin()->first),
                      online.empty() ? Repair{} : choose_cpus(online));
        return;
    }
    for (const UsedEvent& event : review.events) {
        check_reach(review, event, *placement);
    }
}

} // namespace evcheck::commands
