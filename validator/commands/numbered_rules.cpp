#include "validator/commands/numbered_rules.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/numbered_codes.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

std::string core_name(const Review& review) {
    return describe(std::vector{review.cpu});
}

/// The machine's own if its sysfs is at hand, or else all that Linux may choose.
std::vector<std::string> core_pmu_spellings(const Review& review) {
    std::vector<std::string> names;
    for (const Pmu& pmu : review.database.machine_pmus(review.cpu)) {
        if (is_core_pmu(pmu.name)) {
            names.push_back(pmu.name);
        }
    }
    if (names.empty()) {
        for (const DataRow& row : hardware::facts_for("pmu_names.txt", review.cpu)) {
            names.emplace_back(row.text("name"));
        }
    }
    return names.empty() ? core_pmus(review.cpu) : names;
}

bool check_core_pmu_name(Review& review, const UsedEvent& event) {
    const std::string& written = event.spec.pmu;
    const std::vector<std::string> names = core_pmu_spellings(review);
    const std::string_view usual = hardware::target_of(review.cpu).core_pmu;
    const bool takes_any_number =
        !review.has_sysfs() && names.size() > 1 && pmu_kind(written) == usual;
    if (takes_any_number || std::ranges::any_of(names, [&](const std::string& name) {
            return glob_matches(written, name) || written == pmu_kind(name);
        })) {
        if (!review.has_sysfs() && written != usual) {
            review.unchecked.push_back(fmt::format(
                "whether the machine's firmware calls its PMU {}; give its /sys with --sysfs",
                written));
        }
        return false;
    }
    if (find_model(review.cpu) == nullptr && !review.has_sysfs() &&
        hardware::target_of(review.cpu).is_core_pmu(written)) {
        return false;
    }
    EventSpec spec = event.spec;
    spec.pmu = names.front();
    review.report("missing-pmu", Severity::error, event,
                  fmt::format("{} has no PMU {}. Linux calls its core's {}.",
                              review.has_sysfs() ? "This machine" : core_name(review), written,
                              join(names, " or ")),
                  replace_event(event, std::move(spec)));
    return true;
}

/// The commonest name that the tables of other CPUs have for a code, with those CPUs.
std::pair<std::string, std::vector<CpuId>>
meaning_on(Review& review, const hardware::Target& target, std::uint64_t config) {
    std::map<std::string, std::pair<std::string, std::vector<CpuId>>> by_key;
    for (const auto& table : review.listings.all_cpus().tables()) {
        // A tool may give a core the table of another.
        if (table->cpus.empty() || table->covers(review.cpu) ||
            source_info(table->source).authority >= Authority::tool ||
            &hardware::target_of(table->cpus.front()) != &target) {
            continue;
        }
        for (const Event& entry : table->events) {
            if (entry.raw == RawConfig{config & ~target.control_bits} && entry.encodable &&
                entry.is_core() && entry.name != raw_code(entry.raw.config)) {
                auto& [name, cpus] = by_key[entry.key];
                name = entry.name;
                cpus.insert(cpus.end(), table->cpus.begin(), table->cpus.end());
            }
        }
    }
    const auto commonest = std::ranges::max_element(
        by_key, {}, [](const auto& meaning) { return meaning.second.second.size(); });
    return commonest == by_key.end() ? std::pair<std::string, std::vector<CpuId>>{}
                                     : commonest->second;
}

struct CodeOrigin {
    std::string sentence; // empty if no other CPU has the code
    bool is_of_another_architecture = false;
};

CodeOrigin origin_of(Review& review, const UsedEvent& event, std::uint64_t config) {
    constexpr std::size_t most_owners = 4;
    const hardware::Target& own = hardware::target_of(review.cpu);
    CodeOrigin origin;
    for (const hardware::Target* target : {&own, &hardware::x86_target}) {
        const auto [name, cpus] = meaning_on(review, *target, config);
        if (!name.empty() && (event.by_code || target == &own)) {
            const std::string models = describe(cpus);
            const auto names = split(models, ',');
            origin.is_of_another_architecture = origin.sentence.empty() && target != &own;
            origin.sentence +=
                fmt::format(" It is {}{} on {}.", target == &own ? "" : "the x86 code of ", name,
                            enumerate({names.begin(), names.end()}, most_owners));
        }
    }
    return origin;
}

/// Who says that the core lacks the event; empty if nobody does.
std::string witness_of_absence(const Review& review, const Selection& selection,
                               std::uint64_t code) {
    const Pmu* machine = review.machine_pmu(selection.pmu);
    if (machine != nullptr && std::ranges::any_of(machine->aliases, [&](const PmuAlias& alias) {
            return !contains(alias.terms, "?") &&
                   config_of_terms(alias.terms, *machine).config == code;
        })) {
        return "";
    }
    if (machine != nullptr && !machine->aliases.empty() &&
        code_trait(review.cpu, code, hardware::CodeTrait::reported)) {
        return "the events/ folder of its PMU";
    }
    std::string witness;
    for (const Table* table : review.database.tables_for(review.cpu)) {
        const SourceInfo& source = source_info(table->source);
        if (source.authority != Authority::vendor || table->is_architectural) {
            continue;
        }
        if (std::ranges::count(table->events, RawConfig{code}, &Event::raw) != 0) {
            return "";
        }
        witness = fmt::format("{}'s list", source.title);
    }
    return witness;
}

bool check_presence(Review& review, const UsedEvent& event, const Selection& selection,
                    std::uint64_t code) {
    const std::string witness = witness_of_absence(review, selection, code);
    const bool is_listed = review.listing(selection).base({code}) != nullptr;
    if (witness.empty() && (is_listed || !hardware::target_of(review.cpu).has_lasting_codes ||
                            code <= 0xff || !review.listing(selection).has_vendor_table() ||
                            code_trait(review.cpu, code, hardware::CodeTrait::reported))) {
        return false;
    }
    if (!event.generic_name.empty()) {
        review.report("generic-unsupported", Severity::warning, event,
                      fmt::format("{} stands for event {}, which is not in {} for {}. perf will "
                                  "print <not supported>.",
                                  event.text, hex(code), witness, core_name(review)));
        return true;
    }
    const CodeOrigin origin = origin_of(review, event, code);
    if (witness.empty() && !origin.is_of_another_architecture) {
        return false;
    }
    const std::string absence =
        witness.empty()
            ? fmt::format("No loaded table of {} has event {}", core_name(review), hex(code))
            : fmt::format("Event {} is not in {} for {}", hex(code), witness, core_name(review));
    review.report(origin.is_of_another_architecture ? "other-generation" : "absent-event",
                  Severity::warning, event,
                  fmt::format("{}. Where the core lacks an event, {} opens and counts zero.{}",
                              absence, event.text, origin.sentence));
    return true;
}

bool check_upper_bits(Review& review, const UsedEvent& event, const Selection& selection,
                      std::uint64_t code) {
    // libpfm4 sets this one in every raw value.
    constexpr std::uint64_t hypervisor = 1U << 27;
    constexpr std::uint64_t levels = 3U << 30;
    const std::uint64_t dropped = (selection.raw.config ^ code) & ~hypervisor;
    if (dropped == 0) {
        return false;
    }
    EventSpec spec = review.respell(event, selection, {code, selection.raw.config1});
    if ((dropped & ~levels) == 0) {
        // libpfm4 has the two bits the other way round.
        const bool is_for_user = (dropped >> 31 != 0) == ((selection.raw.config & hypervisor) == 0);
        spec.modifiers += dropped == levels ? "" : is_for_user ? "u" : "k";
        review.report("privilege-bits", Severity::warning, event,
                      fmt::format("Linux drops {} of {}, so no privilege level is left out. The "
                                  "modifiers :u and :k do that.",
                                  describe_bits(dropped), event.text),
                      replace_event(event, std::move(spec)));
    } else {
        review.report("dropped-bits", Severity::warning, event,
                      fmt::format("Linux drops {} of {}, and counts event {}.{}",
                                  describe_bits(dropped), event.text, hex(code),
                                  origin_of(review, event, selection.raw.config).sentence));
    }
    return true;
}

void check_settings(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const std::uint64_t threshold = listing.field("threshold", selection.raw);
    const auto limit = listing.pmu().caps.find("threshold_max");
    const auto most =
        limit == listing.pmu().caps.end() ? std::nullopt : parse_number(limit->second);
    if (most && threshold > *most) {
        review.report("bad-term", Severity::error, event,
                      fmt::format("Linux refuses {}: this core's highest threshold is {}.",
                                  event.text, *most));
    } else if (selection.raw.config1 != listing.field("long", selection.raw) ||
               selection.raw.config2 != 0) {
        review.unchecked.push_back(fmt::format(
            "whether the core and the kernel take the further terms of {}", event.text));
    }
}

/// A lookup forgives what perf does not.
void check_exact_name(Review& review, const UsedEvent& event, const Selection& selection) {
    if (!selection.entry || event.spec.form != SpecForm::named || event.through_libpfm ||
        !event.generic_name.empty() || contains(event.spec.name, ":") ||
        review.command.mode == PerfMode::specs || review.command.mode == PerfMode::likwid ||
        name_key(event.spec.name) == selection.entry->key ||
        !is_vendor_source(selection.entry->source())) {
        return;
    }
    const std::string name = to_lower(selection.entry->name);
    review.report("foreign-name", Severity::warning, event,
                  fmt::format("{} is another tool's spelling. For -e it is {}.", event.text, name),
                  replace_event(event, {.name = name, .modifiers = event.spec.modifiers}));
}

void check_selection(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::uint64_t code = hardware::without_control_bits(selection.raw.config, review.cpu);
    if (const auto why = code_trait(review.cpu, code, hardware::CodeTrait::refused)) {
        review.report("refused-bits", Severity::error, event,
                      fmt::format("Linux refuses {}: {}.", event.text, *why));
        return;
    }
    if (!check_upper_bits(review, event, selection, code) &&
        !check_presence(review, event, selection, code)) {
        check_exact_name(review, event, selection);
        check_settings(review, event, selection);
    }
    if (selection.entry && selection.entry->table->is_architectural) {
        review.unchecked.push_back(
            fmt::format("whether {} has {}: only the architecture's list is loaded",
                        core_name(review), event.text));
    }
}

void say_what_is_left(Review& review) {
    const hardware::Target& target = hardware::target_of(review.cpu);
    const auto leave = [&](bool matters, std::string_view what) {
        if (matters) {
            review.unchecked.push_back(
                fmt::format("{}: evcheck has no rules for that on {}", what, target.title));
        }
    };
    const auto any = [&](auto holds) { return std::ranges::any_of(review.events, holds); };
    const auto cores = std::ranges::count_if(review.events, &UsedEvent::is_core);
    const CoreDesign* design = find_core_design(review.cpu);
    leave(cores > (design == nullptr || target.counter_bits != 0
                       ? 0
                       : std::int64_t{design->general_counters}) ||
              any([](const UsedEvent& event) { return event.place.member > 0; }),
          "whether the events can be scheduled on the counters together");
    leave(any([](const UsedEvent& event) { return event.precise != 0; }), "precise sampling");
    leave(review.command.has("branch-any") || review.command.has("branch-filter") ||
              review.command.value("call-graph").value_or("").starts_with("lbr") ||
              any([](const UsedEvent& event) { return event.term("branch_type") != nullptr; }),
          "branch records");
    leave(any([](const UsedEvent& event) { return event.is_uncore(); }), "events outside the core");
}

} // namespace

bool check_pmu_name(Review& review, const UsedEvent& event) {
    const std::string& written = event.spec.pmu;
    const bool has_terms = event.spec.form == SpecForm::terms;
    if (has_terms && (is_core_pmu(written) || written == "cpu*" || written.starts_with("armv"))) {
        return check_core_pmu_name(review, event);
    }
    if (event.kind != EventKind::unknown) {
        return false;
    }
    // Which other PMUs there are depends on the chip, of which a core's id says nothing.
    const bool is_listed = !review.database.find(review.cpu, name_key(event.spec.name)).empty();
    const bool may_exist = has_terms && !review.has_sysfs() && !written.starts_with("uncore") &&
                           !std::ranges::all_of(event.spec.terms, is_perf_term, &Term::name);
    const bool is_trace = has_terms && !review.has_sysfs() && written.starts_with("arm_");
    if (is_listed || may_exist || is_trace) {
        review.report("unchecked-pmu", Severity::note, event,
                      fmt::format("{} was not checked: evcheck knows only the core's PMU of {}. "
                                  "Give a copy of the machine's /sys with --sysfs.",
                                  event.text, core_name(review)));
        return true;
    }
    return false;
}

void check_numbered_events(Review& review) {
    for (const UsedEvent& event : review.events) {
        const bool is_faulted = std::ranges::any_of(review.problems, [&](const Problem& problem) {
            return problem.finding.severity == Severity::error &&
                   std::ranges::count(problem.finding.events, event.text) != 0;
        });
        if (!is_faulted && event.is_core() && !event.selections.empty()) {
            check_selection(review, event, event.selections.front());
        }
    }
    say_what_is_left(review);
}

} // namespace evcheck::commands
