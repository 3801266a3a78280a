// Events that likwid-perfctr would leave out: it needs its own names, each on a counter of its own.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "validator/code.hpp"
#include "validator/commands/likwid_events.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// "MBOX0C1" is number 1 of "MBOX0C".
struct LikwidCounter {
    std::string bank;
    std::optional<std::uint64_t> number;
};

LikwidCounter split_counter(std::string_view counter) {
    const std::size_t digits = counter.find_last_not_of("0123456789") + 1;
    return {std::string(counter.substr(0, digits)), parse_number(counter.substr(digits))};
}

std::vector<std::string> likwid_names(const Review& review) {
    std::vector<std::string> names;
    for (const Table* table : review.database.tables_for(review.cpu)) {
        if (is_likwid_source(table->source)) {
            std::ranges::transform(table->events, std::back_inserter(names), &Event::name);
        }
    }
    return names;
}

Repair respell_likwid(const UsedEvent& event, std::size_t part, const std::string& text) {
    const std::vector<std::string_view> old = split(event.spec.name, ':');
    std::vector<std::string> parts(old.begin(), old.end());
    parts.at(part) = text;
    return replace_event(event, {.name = join(parts, ":"), .modifiers = event.spec.modifiers});
}

void report_likwid_name(Review& review, const UsedEvent& event, const std::string& name) {
    const std::vector<std::string> names = likwid_names(review);
    if (names.empty()) {
        review.unchecked.emplace_back("LIKWID's names and counters: its table of this CPU is not "
                                      "loaded; see 'evcheck fetch'");
        return;
    }
    const std::string key = name_key(name);
    const bool respelt = std::ranges::count(names, key) != 0;
    const std::vector<std::string> nearest =
        respelt ? std::vector{key} : nearest_names(key, names, 3);
    review.report(
        "likwid-event", Severity::error, event,
        fmt::format("LIKWID has no event {} on {}, so likwid-perfctr leaves it out.{}", name,
                    describe(std::vector{review.cpu}),
                    nearest.empty() ? "" : fmt::format(" Nearest: {}.", join(nearest, ", "))),
        respelt ? respell_likwid(event, 0, key) : Repair{});
}

/// Bit N: the entry may use number N of the bank. Nothing where that is not known.
std::optional<std::uint64_t> numbers_for(const Review& review, const Event& entry,
                                         const std::string& bank) {
    const CoreDesign* design = find_core_design(review.cpu, entry.pmu);
    if (entry.counters.mask != 0) {
        return entry.counters.mask;
    }
    if (bank == "PMC" && design != nullptr) {
        const bool smt = review.machine.smt.value_or(false);
        return (1U << (smt ? design->general_counters : design->general_counters_without_smt)) - 1;
    }
    return std::nullopt;
}

std::string bank_for(const Event& entry, const LikwidCounter& given) {
    if (entry.is_core()) {
        return entry.counters.kind == CounterKind::fixed ? "FIXC" : "PMC";
    }
    return given.bank;
}

bool is_counter_taken(const Events& set, const std::string& counter) {
    return std::ranges::any_of(
        set, [&](const UsedEvent* other) { return likwid_counter(other->spec) == counter; });
}

/// Why the event cannot have its counter; empty if it can.
std::string counter_fault(const Events& set, const UsedEvent& event, const std::string& bank,
                          std::optional<std::uint64_t> numbers) {
    const std::string counter = likwid_counter(event.spec);
    const LikwidCounter given = split_counter(counter);
    if (numbers &&
        (given.bank != bank ||
         (given.number && (*given.number > 63 || (*numbers >> *given.number & 1) == 0)))) {
        std::vector<std::string> allowed;
        for (const unsigned number : bits_of(*numbers)) {
            allowed.push_back(bank + std::to_string(number));
        }
        return fmt::format("LIKWID allows it only on {}", enumerate(allowed));
    }
    const auto first = std::ranges::find_if(
        set, [&](const UsedEvent* other) { return likwid_counter(other->spec) == counter; });
    return *first == &event ? "" : fmt::format("{} already uses {}", (*first)->text, counter);
}

void check_likwid_counter(Review& review, const UsedEvent& event, const Event& entry) {
    Events set;
    for (const UsedEvent& other : review.events) {
        if (other.place.option == event.place.option) {
            set.push_back(&other);
        }
    }
    const LikwidCounter given = split_counter(likwid_counter(event.spec));
    if (!entry.encodable) {
        return;
    }
    if (!entry.is_core() && (given.bank == "PMC" || given.bank == "FIXC")) {
        review.report("likwid-counter", Severity::error, event,
                      fmt::format("likwid-perfctr leaves out {}: it is an event of {}, and {} is a "
                                  "counter of the core.",
                                  event.text, entry.pmu, likwid_counter(event.spec)));
        return;
    }
    const std::string bank = bank_for(entry, given);
    const auto numbers = numbers_for(review, entry, bank);
    const std::string fault = counter_fault(set, event, bank, numbers);
    if (fault.empty()) {
        if (!entry.is_core()) {
            review.unchecked.push_back(
                fmt::format("whether LIKWID has the counter {} on the machine; 'likwid-perfctr -e' "
                            "lists them",
                            likwid_counter(event.spec)));
        }
        return;
    }
    Repair repair;
    for (const unsigned number : bits_of(numbers.value_or(0))) {
        if (const std::string free = bank + std::to_string(number); !is_counter_taken(set, free)) {
            repair = respell_likwid(event, 1, free);
            repair.only.reset(); // one at a time, or two events may move to the same counter
            break;
        }
    }
    review.report("likwid-counter", Severity::error, event,
                  fmt::format("likwid-perfctr leaves out {}: {}.", event.text, fault), repair);
}

} // namespace

void check_likwid(Review& review) {
    for (const UsedEvent& event : review.events) {
        if (event.kind == EventKind::unresolved ||
            !is_for_likwid(review.command.mode, event.spec)) {
            continue;
        }
        const std::string name = event.spec.name.substr(0, event.spec.name.find(':'));
        const Event* entry = find_likwid_entry(review.database, review.cpu, event.spec);
        if (entry != nullptr && likwid_counter(event.spec).empty()) {
            review.unchecked.push_back(
                fmt::format("the counter for {}, since the command gives none", name));
        } else if (entry != nullptr) {
            check_likwid_counter(review, event, *entry);
        } else if (name != "GENERIC_EVENT") { // LIKWID adds this one to every table
            report_likwid_name(review, event, name);
        }
    }
}

} // namespace evcheck::commands
