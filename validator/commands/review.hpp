// One pass of the command rules over one command: what they are given, and what they report.
#pragma once

#include "validator/commands/listing.hpp"
#include "validator/commands/machine_state.hpp"
#include "validator/commands/used_event.hpp"
#include "validator/finding.hpp"

namespace evcheck::commands {

using Events = std::vector<const UsedEvent*>;

/// An edit that removes a problem.
struct Repair {
    std::function<void(PerfCommand&)> apply; // empty if none is known
    /// Set if it changes this one event and leaves all places as they are.
    std::optional<EventPlace> only;
};

struct Problem {
    Finding finding;
    Repair repair;
};

struct Review {
    const Database& database;
    CpuId cpu;
    const MachineState& machine;
    Listings& listings;
    const PerfCommand& command;
    std::vector<UsedEvent> events;
    std::vector<Problem> problems;
    std::vector<std::string> unchecked; // what a rule met and could not decide

    /// The reference lasts until the next report.
    Finding& report(std::string_view rule, Severity severity, std::vector<std::string> affected,
                    std::string message, Repair repair = {});
    Finding& report(std::string_view rule, Severity severity, const UsedEvent& event,
                    std::string message, Repair repair = {});

    Unit unit(const Selection& selection) const { return {cpu, selection.pmu}; }
    const Listing& listing(const Selection& selection) const {
        return listings.here(selection.pmu);
    }
    /// The model's name, and on a hybrid the core type.
    std::string place_name(const Selection& selection) const;

    /// The first box of this kind in sysfs, or the numbered one. Null without sysfs too.
    const Pmu* machine_pmu(std::string_view kind, std::optional<unsigned> box = {}) const;
    bool has_sysfs() const { return !database.machine_pmus(cpu).empty(); }
    /// The members of the group that `event` is in.
    Events group_of(const UsedEvent& event) const;
    /// The period that its term or -c gives the event, if one does.
    std::optional<std::uint64_t> period(const UsedEvent& event) const;
    /// Whether the event takes samples. A bare spec does if it is precise.
    bool samples(const UsedEvent& event) const;

    /// The event with another encoding, in the form in which it was written as far as possible.
    EventSpec respell(const UsedEvent& event, const Selection& selection, RawConfig raw) const;
    /// The same, but a raw code becomes terms on a hybrid, where it would reach every core type.
    EventSpec respell_for_pmu(const UsedEvent& event, const Selection& selection,
                              RawConfig raw) const;
};

Repair replace_event(const UsedEvent& event, EventSpec spec);
/// Takes the letters off the event and off its group.
Repair drop_modifiers(const UsedEvent& event, std::string_view letters);
/// Puts these in the place of the group that `event` is in.
Repair replace_group(const UsedEvent& event, std::vector<EventGroup> groups);
/// Makes a group of each part of one group, with its modifiers.
Repair split_group(const Review& review, const std::vector<Events>& parts);

std::vector<std::string> texts_of(const Events& events);
/// "a, b and c"; a long list is cut short.
std::string enumerate(const std::vector<std::string>& items, std::size_t most = 8);
/// "bit 3", "bits 3,16-19".
std::string describe_bits(std::uint64_t mask);
/// What a listing says of a code, as evidence.
Evidence evidence_of(const Listed& listed, const Listing& listing);
Evidence kernel_evidence(std::string text);

} // namespace evcheck::commands
