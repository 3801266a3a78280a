#include "validator/commands/description.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

std::string first_sentence(std::string_view text) {
    return std::string(trim(text.substr(0, text.find(". "))));
}

std::vector<std::string> names_of(const std::vector<const Listed*>& entries) {
    std::vector<std::string> names;
    for (const Listed* listed : entries) {
        const std::string key = name_key(listed->name);
        if (std::ranges::none_of(names,
                                 [&](const std::string& name) { return name_key(name) == key; })) {
            names.emplace_back(listed->name);
        }
    }
    return names;
}

/// For a code that is not listed as it stands.
std::string meaning_by_parts(const Listing& listing, const RawConfig& raw) {
    // On another counter of a bbox, the same code is another event.
    if (const Listed* base = listing.base(raw);
        base != nullptr && listing.pmu().field("counter") == nullptr) {
        const std::uint64_t threshold = listing.field("cmask", raw);
        if (threshold == 0 || listing.field("cmask", base->raw) != 0) {
            return fmt::format("the event and umask of {}, with other settings", base->name);
        }
        return fmt::format("{} {} {} of what {} counts",
                           listing.field("edge", raw) != 0 ? "runs of cycles with" : "cycles with",
                           listing.field("inv", raw) != 0 ? "fewer than" : "at least", threshold,
                           base->name);
    }
    if (const auto parts = listing.parts(raw); !parts.empty()) {
        return "the umasks of " + enumerate(names_of(parts)) + " together";
    }
    return listing.has_table() ? "no loaded table lists this code"
                               : "unknown, since no loaded table covers this PMU";
}

Count describe_count(const Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    Count count{.pmu = selection.pmu, .raw = selection.raw};
    count.raw.config = hardware::without_control_bits(count.raw.config, review.cpu, selection.pmu);
    count.perf = perf_spelling(count.raw, listing.pmu(), review.cpu);
    const ExtraRegister* extra =
        event.is_core() ? find_extra_register(review.cpu, selection.pmu, count.raw.config)
                        : nullptr;
    const bool offcore = extra != nullptr && extra->kind == ExtraKind::offcore;
    std::vector<const Listed*> same = listing.exact(count.raw);
    if (selection.entry) {
        std::ranges::stable_partition(same, [&](const Listed* listed) {
            return listed->entry != nullptr && listed->entry->key == selection.entry->key;
        });
    }
    count.names = names_of(same);
    if (offcore) {
        count.meaning = "offcore " + describe_offcore(listing.unit(), count.raw.config1);
    } else if (same.empty()) {
        count.meaning = meaning_by_parts(listing, count.raw);
    } else if (same.front()->entry != nullptr) {
        count.meaning = first_sentence(same.front()->entry->description);
    }
    return count;
}

std::string describe_target(const Review& review) {
    const PerfCommand& command = review.command;
    if (command.mode == PerfMode::specs) {
        return "";
    }
    if (command.mode == PerfMode::likwid) {
        const auto cpus = command.has("pin") ? command.value("pin") : command.value("cpus");
        return cpus ? "CPU " + *cpus : "every CPU";
    }
    for (const auto& [option, words] :
         {std::pair{"pid", "process"}, std::pair{"tid", "thread"}, std::pair{"uid", "user"},
          std::pair{"cgroup", "control group"}, std::pair{"cpu", "CPU"}}) {
        if (const auto value = command.value(option)) {
            return fmt::format("{} {}", words, *value);
        }
    }
    if (const auto variable = command.value("unresolved");
        variable && !command.has("all-cpus") && !command.has_workload()) {
        return *variable;
    }
    if (command.has("all-cpus") || !command.has_workload() ||
        (command.mode == PerfMode::stat && counts_only_uncore(review))) {
        return "every CPU";
    }
    const std::size_t program = command.workload.front().value == "--" ? 1 : 0;
    return fmt::format("the workload '{}'", command.workload[program].value);
}

} // namespace

Explanation describe_command(const Review& review) {
    Explanation explanation{
        .cpu = review.cpu, .mode = review.command.mode, .target = describe_target(review)};
    explanation.events.reserve(review.events.size());
    for (const UsedEvent& event : review.events) {
        EventExplanation described{event.text, event.kind,
                                   event.kind == EventKind::unknown   ? "an unknown event"
                                   : event.kind == EventKind::refused ? "an event with a wrong term"
                                                                      : event.remark};
        described.counts.reserve(event.selections.size());
        for (const Selection& selection : event.selections) {
            described.counts.push_back(describe_count(review, event, selection));
        }
        explanation.events.push_back(std::move(described));
    }
    return explanation;
}

} // namespace evcheck::commands
