// What may stand in one group, and in which place.
#include "eventdb/support/text.hpp"
#include "validator/commands/demands.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr std::uint64_t slots_code = 0x400;

/// The hardware PMUs of an event. Empty for one that may join any group.
std::vector<std::string> hardware_pmus(const Review& review, const UsedEvent& event) {
    if (event.kind == EventKind::package) {
        return {event.spec.pmu};
    }
    if (event.selections.empty() && event.is_core()) {
        return core_pmus(review.cpu);
    }
    std::vector<std::string> pmus;
    pmus.reserve(event.selections.size());
    for (const Selection& selection : event.selections) {
        pmus.push_back(selection.box ? fmt::format("{}_{}", selection.pmu, *selection.box)
                                     : selection.pmu);
    }
    return pmus;
}

void check_pmus(Review& review, const Events& group) {
    std::vector<Events> parts;
    std::vector<std::vector<std::string>> pmus_of_part;
    Events anywhere;
    for (const UsedEvent* event : group) {
        std::vector<std::string> pmus = hardware_pmus(review, *event);
        const auto shared = std::ranges::find_if(pmus_of_part, [&](const auto& others) {
            return std::ranges::find_first_of(pmus, others) != pmus.end();
        });
        if (pmus.empty()) {
            anywhere.push_back(event);
        } else if (shared == pmus_of_part.end()) {
            parts.push_back({event});
            pmus_of_part.push_back(std::move(pmus));
        } else {
            parts[static_cast<std::size_t>(shared - pmus_of_part.begin())].push_back(event);
        }
    }
    if (parts.size() < 2) {
        return;
    }
    std::vector<std::string> names;
    names.reserve(parts.size());
    for (std::size_t part = 0; part < parts.size(); ++part) {
        names.push_back(fmt::format("the {} PMU {}",
                                    parts[part].front()->is_core() ? "core" : "uncore",
                                    pmus_of_part[part].front()));
    }
    parts.front().insert(parts.front().end(), anywhere.begin(), anywhere.end());
    // perf 6.1 mends only a mixture of core and uncore events.
    const auto is_core = [](const Events& part) { return part.front()->is_core(); };
    const bool mended = std::ranges::count_if(parts, is_core) == 1;
    review
        .report("mixed-group", mended ? Severity::warning : Severity::error, texts_of(group),
                fmt::format("A group cannot span PMUs, and this one has events of {}. {} "
                            "dissolves it, so they are not counted together.",
                            enumerate(names),
                            mended ? "perf" : "perf 6.1 counts none of them; perf 6.12"),
                split_group(review, parts))
        .evidence = {kernel_evidence(
        "kernel/events/core.c returns EINVAL for a group with events of two hardware PMUs.")};
}

void check_pinning(Review& review, const UsedEvent& event) {
    const std::size_t letter = event.spec.modifiers.find_first_of("De");
    if (event.place.member == 0 || letter == std::string::npos) {
        return;
    }
    EventGroup group = review.command.options[event.place.option].groups[event.place.group];
    const char modifier = event.spec.modifiers[letter];
    std::erase(group.events[event.place.member].modifiers, modifier);
    std::erase(group.modifiers, modifier);
    group.modifiers += modifier;
    review.report("group-leader", Severity::error, event,
                  fmt::format("Only the leader of a group can be {}, so the kernel refuses {} "
                              "(EINVAL). Put :{} on the group.",
                              modifier == 'D' ? "pinned" : "exclusive", event.text, modifier),
                  replace_group(event, {group}));
}

bool is_slots(const UsedEvent& event) {
    return event.is_core() && std::ranges::any_of(event.selections, [](const Selection& selection) {
               return (selection.raw.config & select_bits::code) == slots_code;
           });
}

const Selection* topdown_metric(const Review& review, const UsedEvent& event) {
    const auto found = std::ranges::find_if(event.selections, [&](const Selection& selection) {
        return event.is_core() && is_topdown_metric(review.unit(selection), selection.raw.config);
    });
    return found == event.selections.end() ? nullptr : &*found;
}

/// Once, for all top-down events that stand alone.
void report_ungrouped(Review& review, const UsedEvent& event) {
    EventGroup group{.braced = true};
    std::vector<EventPlace> places;
    for (const UsedEvent& other : review.events) {
        const bool leads = is_slots(other);
        if (!review.command.options[other.place.option].groups[other.place.group].braced &&
            (leads || topdown_metric(review, other) != nullptr)) {
            if (!leads && other.place < event.place) {
                return;
            }
            group.events.insert(leads ? group.events.begin() : group.events.end(), other.spec);
            places.push_back(other.place);
        }
    }
    Repair gather{[group, places](PerfCommand& command) {
        for (const EventPlace& place : places) {
            command.group_at(place) = place == places.front() ? group : EventGroup{};
        }
        for (PerfOption& option : command.options) {
            std::erase(option.groups, EventGroup{});
        }
    }};
    review.report(
        "topdown", Severity::warning, event,
        fmt::format("{} is a share of the slots counter, and needs braces that put it in a "
                    "group led by slots. perf 6.12 makes that group itself; perf 6.1 shows "
                    "<not supported>.",
                    event.text),
        std::move(gather));
}

void check_topdown(Review& review, const UsedEvent& event) {
    const Selection* metric = topdown_metric(review, event);
    if (metric == nullptr) {
        return;
    }
    if (review.samples(event)) {
        review.report("topdown", Severity::error, event,
                      fmt::format("{} is read from the PERF_METRICS register and cannot be sampled "
                                  "(EINVAL). Count it with perf stat, in a group led by slots.",
                                  event.text));
        return;
    }
    const Events members = review.group_of(event);
    EventGroup group = review.command.options[event.place.option].groups[event.place.group];
    if (!group.braced && std::ranges::any_of(review.events, is_slots)) {
        report_ungrouped(review, event);
        return;
    }
    const auto first = std::ranges::find_if(members, [&](const UsedEvent* member) {
        return topdown_metric(review, *member) != nullptr;
    });
    if (is_slots(*members.front()) || *first != &event) {
        return;
    }
    const auto slots =
        std::ranges::find_if(members, [](const UsedEvent* other) { return is_slots(*other); });
    const bool misplaced = slots != members.end();
    if (misplaced) {
        const auto at = group.events.begin() + (slots - members.begin());
        std::rotate(group.events.begin(), at, at + 1);
    } else {
        group.events.insert(
            group.events.begin(),
            parse_event_spec(metric->pmu == "cpu" ? "slots" : metric->pmu + "/slots/"));
    }
    review.report("topdown", misplaced ? Severity::warning : Severity::error, event,
                  fmt::format("{} is a share of the slots counter. The kernel refuses it (EINVAL) "
                              "unless slots leads its group{}.",
                              event.text,
                              misplaced ? ", and only some versions of perf reorder it" : ""),
                  group.braced ? replace_group(event, {group})
                               : replace_group(event, {{{group.events.front()}}, {{event.spec}}}));
}

} // namespace

void check_groups(Review& review) {
    for (const UsedEvent& event : review.events) {
        if (event.place.member == 1) {
            check_pmus(review, review.group_of(event));
        }
        check_pinning(review, event);
        check_topdown(review, event);
    }
}

} // namespace evcheck::commands
