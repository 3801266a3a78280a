#include "validator/commands/used_event.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/likwid_events.hpp"
#include "validator/commands/perf_terms.hpp"
#include "validator/commands/placement.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>

namespace evcheck::commands {
namespace {

bool is_raw_term(const Term& term) {
    return !term.value && term.name.starts_with('r') && parse_hex(term.name.substr(1));
}

bool gives_code(const EventSpec& spec, const std::vector<Selection>& selections) {
    if (spec.form != SpecForm::terms || selections.front().entry) {
        return spec.form == SpecForm::raw;
    }
    return std::ranges::any_of(spec.terms, [](const Term& term) {
        return term.name == "event" || term.name == "config" || term.name == "inc_sel" ||
               is_raw_term(term);
    });
}

/// Takes off the attributes that libpfm4 hands to perf_event_attr and not to the event select.
EventSpec without_perf_attributes(UsedEvent& event) {
    constexpr std::array<std::string_view, 8> attributes{"period", "freq", "precise", "excl",
                                                         "pinned", "mg",   "mh",      "cpu"};
    EventSpec spec = event.spec;
    std::vector<std::string> kept;
    for (const std::string_view part : split(spec.name, ':')) {
        const std::vector<std::string_view> sides = split(part, '=');
        if (kept.empty() || std::ranges::count(attributes, sides.front()) == 0) {
            kept.emplace_back(part);
        } else if (sides.front() == "precise") {
            event.precise = static_cast<unsigned>(parse_number(sides.back()).value_or(1));
        }
    }
    spec.name = join(kept, ":");
    return spec;
}

/// The word that may be one of perf's own names: in "cycles", "cycles/period=9/" or "cpu/cycles/".
struct OwnName {
    std::string name;
    std::vector<std::string> pmus;
};

OwnName own_name(const EventSpec& spec, const CpuId& cpu) {
    std::vector<std::string> pmus = core_pmus(cpu);
    if (spec.form != SpecForm::terms || !is_core_pmu(spec.pmu)) {
        return {spec.form == SpecForm::terms ? spec.pmu : spec.name, std::move(pmus)};
    }
    const auto word = std::ranges::find_if(spec.terms, [](const Term& term) {
        return !term.value &&
               (find_other_event(term.name) != nullptr || cache_event_name(term.name));
    });
    if (word == spec.terms.end() || std::ranges::count(pmus, spec.pmu) == 0) {
        return {};
    }
    return {word->name, {spec.pmu}};
}

void select_cache_event(UsedEvent& event, const std::vector<std::string>& pmus, const CpuId& cpu) {
    for (const KernelEvent& known : kernel_events(cpu)) {
        if (known.name == event.generic_name && std::ranges::count(pmus, known.pmu) != 0) {
            event.selections.push_back({.pmu = std::string(known.pmu), .raw = known.raw});
        }
    }
    event.kind = event.selections.empty() ? EventKind::unmapped : EventKind::hardware;
    event.remark = "a generic cache event; the kernel picks the CPU's event for it";
}

bool classify_other_pmu(UsedEvent& event) {
    const OtherName* pmu =
        event.spec.form == SpecForm::terms ? find_other_pmu(event.spec.pmu) : nullptr;
    if (pmu == nullptr) {
        return false;
    }
    event.remark = pmu->counts;
    event.kind = pmu->kind == OtherKind::package_pmu    ? EventKind::package
                 : pmu->kind == OtherKind::register_pmu ? EventKind::free_running
                 : pmu->kind == OtherKind::ibs_pmu      ? EventKind::ibs
                                                        : EventKind::software;
    return true;
}

/// "sched:sched_switch". Tracepoint systems have neither dots nor capitals, as event names do.
bool is_tracepoint(std::string_view name) {
    const std::size_t colon = name.find(':');
    const std::string_view system = name.substr(0, colon);
    const bool bad_modifier = (find_other_event(system) != nullptr && system != "tsc") ||
                              cache_event_name(system) ||
                              (system.starts_with('r') && parse_hex(system.substr(1)));
    return colon != std::string_view::npos && !bad_modifier && !contains(system, ".") &&
           (system != to_upper(system) || contains(system, "*"));
}

/// For what the tables do not know.
void classify_rest(UsedEvent& event, const std::string& name, const OtherName* other) {
    if (other != nullptr) {
        event.kind = other->kind == OtherKind::generic || other->kind == OtherKind::alias
                         ? EventKind::unmapped
                         : EventKind::software;
        event.remark = other->counts;
    } else if (name.starts_with("mem:")) {
        event.kind = EventKind::software;
        event.remark = "accesses to an address, by a hardware breakpoint";
    } else if (!event.through_libpfm && (is_tracepoint(name) || name.starts_with('%'))) {
        event.kind = EventKind::software;
        event.remark = "hits of a tracepoint, if the kernel has one of this name";
    } else if (event.through_libpfm && (equals_ignoring_case(event.spec.pmu, "perf") ||
                                        starts_with_ignoring_case(name, "PERF_COUNT_"))) {
        event.kind = EventKind::software;
        event.remark = "one of the kernel's generic events, in libpfm4's spelling";
    }
}

bool is_free_running_alias(const EventSpec& spec) {
    return spec.form == SpecForm::terms && !is_core_pmu(spec.pmu) && !spec.terms.empty() &&
           find_other_event(spec.terms.front().name) != nullptr;
}

/// Without the vendor's table, which has these names; libpfm4 lacks them or has a placeholder.
bool select_fixed_event(UsedEvent& event, const OtherName& name, const Database& database,
                        const CpuId& cpu) {
    if (cpu.vendor != Vendor::intel || event.spec.form != SpecForm::named || event.through_libpfm ||
        std::ranges::any_of(all_sources(), [&](const SourceInfo& info) {
            return info.is_vendor() && database.has(info.source);
        })) {
        return false;
    }
    event.selections = resolve(database, cpu, {.name = std::string(name.counts)});
    event.kind = EventKind::hardware;
    return true;
}

/// "4:0xc0", and a raw code with terms.
bool classify_numeric(UsedEvent& event, const Database& database, const CpuId& cpu) {
    const auto numeric =
        numeric_event(event.spec.form == SpecForm::terms ? event.spec.pmu : event.spec.name);
    if (!numeric) {
        return false;
    }
    // In the order of the kernel's numbers.
    const auto generic =
        words("cycles instructions cache-references cache-misses branches branch-misses "
              "bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles");
    if (numeric->type == PERF_TYPE_RAW) {
        event.selections = resolve(database, cpu, {.form = SpecForm::raw, .raw = numeric->config});
        event.by_code = true;
    } else if (numeric->type == PERF_TYPE_HARDWARE && numeric->config < generic.size()) {
        event.generic_name = generic[numeric->config];
        event.selections = resolve(database, cpu, {.name = event.generic_name});
    } else {
        event.remark = "an event by the number of its PMU";
    }
    event.kind = event.selections.empty() ? EventKind::unmapped : EventKind::hardware;
    return true;
}

/// Without what resolve() does not know: config3, and a range of boxes, which becomes all of them.
EventSpec resolvable(EventSpec spec) {
    std::erase_if(spec.terms, [](const Term& term) { return term.name == "config3"; });
    if (spec.pmu.ends_with(']') && contains(spec.pmu, "[")) {
        spec.pmu = spec.pmu.substr(0, spec.pmu.rfind('[')) + "?";
    }
    return spec;
}

void classify(UsedEvent& event, const Database& database, const CpuId& cpu) {
    if (classify_other_pmu(event) || classify_numeric(event, database, cpu)) {
        return;
    }
    const auto [name, pmus] = own_name(event.spec, cpu);
    const OtherName* other = find_other_event(name);
    if (other != nullptr && other->kind == OtherKind::fixed) {
        if (select_fixed_event(event, *other, database, cpu)) {
            return;
        }
        other = nullptr;
    }
    if (other != nullptr && other->kind == OtherKind::software) {
        classify_rest(event, name, other);
        return;
    }
    if (other != nullptr && other->kind == OtherKind::generic) {
        event.generic_name = other->name;
        event.remark = other->counts;
    } else if (const auto cache = cache_event_name(name)) {
        event.generic_name = *cache;
        select_cache_event(event, pmus, cpu);
        return;
    }
    try {
        event.selections =
            resolve(database, cpu,
                    event.through_libpfm ? without_perf_attributes(event) : resolvable(event.spec));
    } catch (const UsageError& error) {
        const auto is_on_its_pmu = [&](const Selection& selection) {
            return !is_core_pmu(event.spec.pmu) || selection.pmu == event.spec.pmu;
        };
        const bool is_known_alias =
            other != nullptr && other->kind == OtherKind::alias &&
            std::ranges::any_of(resolve(database, cpu, {.name = name}), is_on_its_pmu);
        if ((other == nullptr || is_known_alias) && !is_free_running_alias(event.spec)) {
            // A word such as "l2_rqsts.mis" is a name that was not found, not a term.
            const bool lacks_name = event.spec.form == SpecForm::terms && !is_known_alias &&
                                    event.unknown_name() != event.spec.pmu &&
                                    contains(error.what(), "'" + event.unknown_name() + "'");
            event.kind = lacks_name ? EventKind::unknown : EventKind::refused;
            event.remark = error.what();
            return;
        }
    }
    if (!event.selections.empty()) {
        event.kind = EventKind::hardware;
        event.by_code = gives_code(event.spec, event.selections);
    } else if (is_free_running_alias(event.spec) && database.machine_pmus(cpu).empty()) {
        event.kind = EventKind::package;
        event.remark = find_other_event(event.spec.terms.front().name)->counts;
    } else {
        classify_rest(event, name, other);
    }
}

/// LIKWID counts what its own table says, whatever the others do.
void classify_for_likwid(UsedEvent& event, const Database& database, const CpuId& cpu) {
    const Event* entry = find_likwid_entry(database, cpu, event.spec);
    try {
        for (Match& match : find_by_name(database, {cpu}, event.spec.name)) {
            if (match.event.encodable && (entry == nullptr || (match.event.table == entry->table &&
                                                               match.event.pmu == entry->pmu))) {
                event.selections = {{.pmu = std::string(pmu_kind(match.event.pmu)),
                                     .raw = match.event.raw,
                                     .entry = std::move(match.event)}};
                event.kind = EventKind::hardware;
                return;
            }
        }
    } catch (const UsageError& error) {
        event.remark = error.what();
    }
    if (entry != nullptr) {
        event.kind = EventKind::unmapped;
        event.remark = "one of LIKWID's events, whose encoding evcheck does not know";
    }
}

} // namespace

std::string_view to_string(EventKind kind) {
    constexpr std::array<std::string_view, 9> names{"hardware", "unmapped",     "software",
                                                    "package",  "free-running", "ibs",
                                                    "unknown",  "refused",      "unresolved"};
    return names.at(static_cast<std::size_t>(kind));
}

bool UsedEvent::is_core() const {
    return selections.empty() ? !generic_name.empty() : is_core_pmu(selections.front().pmu);
}

bool UsedEvent::is_uncore() const {
    return kind == EventKind::package || (kind == EventKind::hardware && !is_core());
}

std::string UsedEvent::unknown_name() const {
    const auto word = std::ranges::find_if(spec.terms, [](const Term& given) {
        return !given.value && given.name.find_first_of("._-") != std::string::npos &&
               !is_perf_term(given.name) && !given.name.starts_with("in_tx");
    });
    if (spec.form == SpecForm::named) {
        return spec.name;
    }
    return word != spec.terms.end() ? word->name : spec.pmu;
}

const Term* UsedEvent::term(std::string_view name) const {
    const auto found = std::ranges::find(spec.terms, name, &Term::name);
    return found == spec.terms.end() ? nullptr : &*found;
}

std::vector<UsedEvent> resolve_events(const PerfCommand& command, const Database& database,
                                      const CpuId& cpu) {
    std::vector<UsedEvent> events;
    for (std::size_t option = 0; option < command.options.size(); ++option) {
        const PerfOption& list = command.options[option];
        for (std::size_t group = 0; group < list.groups.size(); ++group) {
            const EventGroup& members = list.groups[group];
            for (std::size_t member = 0; member < members.events.size(); ++member) {
                const EventSpec& spec = members.events[member];
                UsedEvent event{.place = {option, group, member},
                                .spec = spec,
                                .text = spelling(spec, list.value->value),
                                .modifiers = spec.modifiers + members.modifiers,
                                .through_libpfm = list.name == "pfm-events"};
                event.precise = static_cast<unsigned>(std::ranges::count(event.modifiers, 'p'));
                if (list.name == "implied") {
                    event.implied_by = list.implied_by;
                }
                if (is_unresolved(event.text)) {
                    event.kind = EventKind::unresolved;
                } else if (command.mode == PerfMode::likwid) {
                    classify_for_likwid(event, database, cpu);
                } else {
                    classify(event, database, cpu);
                }
                events.push_back(std::move(event));
            }
        }
    }
    keep_reached_core_types(events, command, database.machine_pmus(cpu));
    return events;
}

std::vector<std::string> core_pmus(const CpuId& cpu) {
    return core_pmu_names(cpu);
}

bool is_perf_term(std::string_view name) {
    return find_perf_term(name) != nullptr && (!name.starts_with("config") || name == "config3");
}

} // namespace evcheck::commands
