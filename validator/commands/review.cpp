#include "validator/commands/review.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/derived/sheet.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

EventSpec with_terms(const UsedEvent& event, const Selection& selection, RawConfig raw,
                     const Pmu& pmu, const CpuId& cpu) {
    EventSpec spec{.form = SpecForm::terms, .modifiers = event.spec.modifiers};
    if (event.term("config") != nullptr) {
        spec.terms.push_back({"config", hex(raw.config)});
        for (const auto& [name, value] :
             {std::pair{"config1", raw.config1}, std::pair{"config2", raw.config2}}) {
            if (value != 0) {
                spec.terms.push_back({name, hex(value)});
            }
        }
    } else {
        raw.config = hardware::without_control_bits(raw.config, cpu, selection.pmu);
        spec.terms = perf_spec(raw, pmu, cpu).terms;
    }
    std::ranges::copy_if(event.spec.terms, std::back_inserter(spec.terms),
                         [](const Term& term) { return is_perf_term(term.name); });
    const bool keeps_pmu = event.spec.form == SpecForm::terms && event.by_code &&
                           !is_core_pmu(selection.pmu) && event.selections.size() == 1;
    spec.pmu = keeps_pmu                    ? event.spec.pmu
               : selection.box              ? fmt::format("{}_{}", selection.pmu, *selection.box)
               : is_core_pmu(selection.pmu) ? pmu.name
                                            : selection.pmu;
    return spec;
}

} // namespace

Finding& Review::report(std::string_view rule, Severity severity, std::vector<std::string> affected,
                        std::string message, Repair repair) {
    const std::string identity = fmt::format("{} {}", to_string(cpu), join(affected, " "));
    problems.push_back({{.id = finding_id(rule, identity),
                         .rule = std::string(rule),
                         .severity = severity,
                         .cpus = {cpu},
                         .events = std::move(affected),
                         .message = std::move(message),
                         .aspect = rule_info(rule).aspect},
                        std::move(repair)});
    return problems.back().finding;
}

Finding& Review::report(std::string_view rule, Severity severity, const UsedEvent& event,
                        std::string message, Repair repair) {
    // Only -e can change an implied event, and LIKWID does not take perf's spellings.
    if ((event.implied_by && !event.implied_by->empty()) ||
        (command.mode == PerfMode::likwid && !rule.starts_with("likwid-"))) {
        repair = {};
    }
    if (event.implied_by && command.mode == PerfMode::stat) {
        severity = std::max(severity, Severity::warning); // perf goes on with the other events
    }
    return report(rule, severity, std::vector{event.text}, std::move(message), std::move(repair));
}

std::string Review::place_name(const Selection& selection) const {
    const std::string model = describe(std::vector{cpu});
    return selection.pmu.starts_with("cpu_") ? fmt::format("{}'s {}", model, selection.pmu) : model;
}

const Pmu* Review::machine_pmu(std::string_view kind, std::optional<unsigned> box) const {
    for (const Pmu& pmu : database.machine_pmus(cpu)) {
        if (box ? pmu.name == fmt::format("{}_{}", kind, *box)
                : hardware::table_pmu(cpu, pmu.name) == kind || pmu.name == kind) {
            return &pmu;
        }
    }
    return nullptr;
}

Events Review::group_of(const UsedEvent& event) const {
    Events members;
    for (const UsedEvent& other : events) {
        if (other.place.option == event.place.option && other.place.group == event.place.group) {
            members.push_back(&other);
        }
    }
    return members;
}

std::optional<std::uint64_t> Review::period(const UsedEvent& event) const {
    if (const Term* term = event.term("period")) {
        return parse_number(term->value.value_or(""));
    }
    return event.term("freq") != nullptr ? std::nullopt
                                         : parse_number(command.value("count").value_or(""));
}

bool Review::samples(const UsedEvent& event) const {
    if (command.mode == PerfMode::specs) {
        return event.precise != 0 || event.kind == EventKind::ibs;
    }
    // Under :S the leader samples and the others are read. Slots cannot, so its first member does.
    const Events group = group_of(event);
    const std::size_t sampler = group.size() > 1 && contains(group.front()->text, "slots") ? 1 : 0;
    return command.samples() &&
           (!group.front()->has_modifier('S') || event.place.member == sampler);
}

EventSpec Review::respell(const UsedEvent& event, const Selection& selection, RawConfig raw) const {
    if (event.spec.form == SpecForm::raw && raw.config1 == 0) {
        return {.form = SpecForm::raw, .raw = raw.config, .modifiers = event.spec.modifiers};
    }
    return with_terms(event, selection, raw, listing(selection).pmu(), cpu);
}

EventSpec Review::respell_for_pmu(const UsedEvent& event, const Selection& selection,
                                  RawConfig raw) const {
    return selection.pmu == "cpu"
               ? respell(event, selection, raw)
               : with_terms(event, selection, raw, listing(selection).pmu(), cpu);
}

Repair replace_event(const UsedEvent& event, EventSpec spec) {
    return {[place = event.place, spec = std::move(spec)](PerfCommand& command) {
                command.event_at(place) = spec;
            },
            event.place};
}

Repair drop_modifiers(const UsedEvent& event, std::string_view letters) {
    return {[place = event.place, letters = std::string(letters)](PerfCommand& command) {
                const auto dropped = [&](char c) { return letters.find(c) != std::string::npos; };
                std::erase_if(command.event_at(place).modifiers, dropped);
                std::erase_if(command.group_at(place).modifiers, dropped);
            },
            event.place};
}

Repair replace_group(const UsedEvent& event, std::vector<EventGroup> groups) {
    return {[place = event.place, groups = std::move(groups)](PerfCommand& command) {
        std::vector<EventGroup>& list = command.options.at(place.option).groups;
        const auto at = list.erase(list.begin() + static_cast<std::ptrdiff_t>(place.group));
        list.insert(at, groups.begin(), groups.end());
    }};
}

Repair split_group(const Review& review, const std::vector<Events>& parts) {
    const UsedEvent& first = *parts.front().front();
    const std::string& modifiers =
        review.command.options[first.place.option].groups[first.place.group].modifiers;
    std::vector<EventGroup> groups;
    groups.reserve(parts.size());
    for (const Events& part : parts) {
        EventGroup group{.braced = part.size() > 1 || !modifiers.empty(), .modifiers = modifiers};
        group.events.reserve(part.size());
        for (const UsedEvent* event : part) {
            group.events.push_back(event->spec);
        }
        groups.push_back(std::move(group));
    }
    return replace_group(first, std::move(groups));
}

std::vector<std::string> texts_of(const Events& events) {
    std::vector<std::string> texts;
    texts.reserve(events.size());
    for (const UsedEvent* event : events) {
        texts.push_back(event->text);
    }
    return texts;
}

std::string enumerate(const std::vector<std::string>& items, std::size_t most) {
    return derived::some_of(items, most - 1);
}

std::string describe_bits(std::uint64_t mask) {
    return bit_words(mask);
}

Evidence evidence_of(const Listed& listed, const Listing& listing) {
    std::string text = fmt::format("{} is {} on {}.", listed.name,
                                   perf_spelling(listed.raw, listing.pmu(), listing.unit().cpu),
                                   describe(std::vector{listing.unit().cpu}));
    return listed.entry == nullptr ? kernel_evidence(std::move(text))
                                   : evidence_from(*listed.entry, std::move(text));
}

Evidence kernel_evidence(std::string text) {
    return {.source = "kernel", .text = std::move(text)};
}

} // namespace evcheck::commands
