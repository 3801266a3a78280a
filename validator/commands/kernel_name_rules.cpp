// Generic events and the kernel's aliases, which differ from CPU to CPU.
#include "eventdb/cpu_models.hpp"
#include "eventdb/event_names.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/name_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// The word of the spec that names an event: in "slots", "slots/period=9/" or "cpu/slots/".
std::string written_name(const UsedEvent& event) {
    if (event.spec.form != SpecForm::terms) {
        return event.spec.name;
    }
    for (const Term& term : event.spec.terms) {
        const std::string name = term.name == "event" ? term.value.value_or("") : term.name;
        if ((!term.value || term.name == "event") &&
            (find_other_event(name) != nullptr || cache_event_name(name))) {
            return name;
        }
    }
    return event.spec.terms.empty() || event.spec.terms.front().value
               ? event.spec.pmu
               : event.spec.terms.front().name;
}

EventSpec with_written_name(const UsedEvent& event, const std::string& name) {
    EventSpec spec = event.spec;
    const std::string old_name = written_name(event);
    for (std::string* place : {&spec.name, &spec.pmu}) {
        *place = *place == old_name ? name : *place;
    }
    for (Term& term : spec.terms) {
        term.name = term.name == old_name ? name : term.name;
    }
    return spec;
}

std::vector<std::string> pmus_naming(const CpuId& cpu, std::string_view name) {
    std::vector<std::string> pmus;
    for (const KernelEvent& known : kernel_events(cpu)) {
        if (equals_ignoring_case(known.name, kernel_name(name))) {
            pmus.emplace_back(known.pmu);
        }
    }
    return pmus;
}

/// " It exists on a and b."; empty for a name that the kernel has on no model.
std::string name_owners(std::string_view name, const CpuId& own) {
    std::vector<std::string> models;
    for (const CpuModel& model : cpu_models_like(own)) {
        const CpuId cpu = model.ids.front();
        if (kernel_events_are_on_record(cpu) && !pmus_naming(cpu, name).empty()) {
            models.emplace_back(model.name());
        }
    }
    return models.empty() ? "" : fmt::format(" It exists on {}.", enumerate(models, 6));
}

void check_generic_support(Review& review, const UsedEvent& event) {
    const std::string& name = event.generic_name;
    const bool names_pmu = event.spec.form == SpecForm::terms && is_core_pmu(event.spec.pmu);
    const std::vector<std::string> asked =
        names_pmu ? std::vector{event.spec.pmu} : core_pmus(review.cpu);
    const std::vector<std::string> having = pmus_naming(review.cpu, name);
    std::vector<std::string> lacking = asked;
    std::erase_if(lacking, [&](const std::string& pmu) {
        // The stalls were dropped for good, so they are also absent from models newer than 6.12.
        const bool is_sure =
            kernel_events_are_on_record(review.cpu) ||
            (name.ends_with("end") &&
             trait({review.cpu, pmu}, name.ends_with("frontend") ? Trait::no_frontend_stalls
                                                                 : Trait::no_backend_stalls));
        return !is_sure || std::ranges::count(having, pmu) != 0;
    });
    if (lacking.empty()) {
        return;
    }
    const bool is_partial = lacking != asked;
    review.report(
        "generic-unsupported", is_partial ? Severity::note : Severity::warning, event,
        fmt::format("Linux 6.12 maps the generic event {} to no event of {}, so perf "
                    "shows <not supported>{}. 'evcheck list' shows the events that it has.",
                    name,
                    is_partial || names_pmu ? review.place_name({.pmu = lacking.front()})
                                            : describe(std::vector{review.cpu}),
                    is_partial ? " for those cores" : ""));
}

void check_generic(Review& review, const UsedEvent& event) {
    const std::string& name = event.generic_name;
    const std::string written = written_name(event);
    check_generic_support(review, event);
    if (name.starts_with("LLC") && written.starts_with("L2")) {
        review.report("generic-alias", Severity::warning, event,
                      fmt::format("perf takes L2 for another name of LLC, so {} is {} and counts "
                                  "at the last-level cache, which on most CPUs is L3. For the L2 "
                                  "cache, take an event from 'evcheck list l2'.",
                                  written, name));
    } else if (review.command.mode == PerfMode::specs || event.through_libpfm) {
        return;
    } else if (event.spec.form == SpecForm::named && !event.spec.pmu.empty()) {
        review.report("foreign-name", Severity::error, event,
                      fmt::format("{} is libpfm4's spelling, which perf takes only after "
                                  "--pfm-events. For -e it is {}.",
                                  event.text, name),
                      replace_event(event, {.name = name, .modifiers = event.spec.modifiers}));
    } else if (written != name && equals_ignoring_case(written, name)) {
        review.report("foreign-name", Severity::warning, event,
                      fmt::format("perf knows {} only in this letter case.", name),
                      replace_event(event, with_written_name(event, name)));
    }
}

std::vector<std::string> alias_names_of(const Pmu& pmu) {
    std::vector<std::string> names;
    names.reserve(pmu.aliases.size());
    for (const PmuAlias& alias : pmu.aliases) {
        names.push_back(alias.name);
    }
    return names;
}

/// The machine's own list decides, where the copy of its sysfs has one.
bool check_published(Review& review, const UsedEvent& event, const std::string& name,
                     std::string_view kind) {
    const Pmu* pmu = review.machine_pmu(kind);
    if (pmu == nullptr || pmu->aliases.empty()) {
        return false;
    }
    if (pmu->alias(name) == nullptr) {
        const auto& usual = kernel_events(review.cpu);
        const auto known = std::ranges::find(usual, name, &KernelEvent::name);
        review.report(
            "unknown-event", Severity::error, event,
            fmt::format("This machine's {} has no event {}, so perf refuses it. {}", kind, name,
                        known != usual.end() && !known->condition.empty()
                            ? fmt::format("It exists only if {}.", known->condition)
                            : fmt::format("It has {}.", enumerate(alias_names_of(*pmu), 24))));
    }
    return true;
}

void check_package_name(Review& review, const UsedEvent& event, const std::string& name) {
    const std::string& pmu = event.spec.pmu;
    const std::vector<std::string_view> names = package_event_names(review.cpu, pmu);
    if (name != pmu && !check_published(review, event, name, pmu) && !names.empty() &&
        std::ranges::count(names, to_lower(name)) == 0) {
        review.report("unknown-event", Severity::error, event,
                      fmt::format("Linux 6.12 gives the {} PMU of {} no event {}, only {}.", pmu,
                                  describe(std::vector{review.cpu}), name,
                                  enumerate({names.begin(), names.end()})));
    }
}

/// The aliases of this CPU that have the first word of `name`, or else all those of its uncore PMU.
std::vector<std::string> related_aliases(const CpuId& cpu, std::string_view name,
                                         std::string_view pmu) {
    const std::string_view stem = name == "slots" ? "topdown" : name.substr(0, name.find('-'));
    std::vector<std::string> names;
    for (const KernelEvent& known : kernel_events(cpu)) {
        const bool is_related =
            pmu.empty() || is_core_pmu(pmu)
                ? known.name.starts_with(stem) && (pmu.empty() || known.pmu == pmu)
                : contains(known.pmu, pmu);
        const std::string spelt = is_core_pmu(known.pmu)
                                      ? std::string(known.name)
                                      : fmt::format("{}/{}/", known.pmu, known.name);
        if (is_related && std::ranges::count(names, spelt) == 0) {
            names.push_back(spelt);
        }
    }
    return names;
}

/// For a name that selects nothing here. Returns whether the kernel has it on some other model.
bool check_absent_alias(Review& review, const UsedEvent& event, const std::string& name) {
    const bool names_pmu = event.spec.form == SpecForm::terms && event.spec.pmu != name;
    const std::string_view pmu = names_pmu ? pmu_kind(event.spec.pmu) : "";
    // On Arm the kernel names the events that the core has, which only the vendor's table tells.
    const bool is_known = kernel_events_are_on_record(review.cpu) &&
                          (!hardware::has_numbered_events(review.cpu) || has_vendor_table(review));
    const std::string owners = is_known ? name_owners(name, review.cpu) : "";
    if (owners.empty()) {
        return false;
    }
    const std::vector<std::string> having = pmus_naming(review.cpu, name);
    // perf 6.1 also matches "uncore_imc" with uncore_imc_free_running.
    const bool may_match = !is_core_pmu(pmu) && std::ranges::any_of(having, [&](const auto& own) {
        return contains(own, pmu);
    });
    const std::vector<std::string> related = related_aliases(review.cpu, name, pmu);
    const std::string model = describe(std::vector{review.cpu});
    review.report(
        "unknown-event", may_match ? Severity::warning : Severity::error, event,
        fmt::format("Linux 6.12 has no event {} on {}, so perf refuses it.{}{}", name,
                    names_pmu ? fmt::format("{}'s {}", model, pmu) : model,
                    having.empty() ? owners : fmt::format(" It belongs to {}.", enumerate(having)),
                    related.empty() ? "" : fmt::format(" This CPU has {}.", enumerate(related))));
    return true;
}

/// evcheck finds the kernel's names in libpfm4's spelling and in any letter case; perf does not.
void check_kernel_spelling(Review& review, const UsedEvent& event, const Event& entry) {
    const std::string& name = event.spec.name;
    const bool is_alias = find_other_event(name) != nullptr ||
                          (equals_ignoring_case(name, entry.name) && !cache_event_name(entry.name));
    const bool is_reported = std::ranges::any_of(review.problems, [&](const Problem& problem) {
        return problem.repair.only == event.place;
    });
    if (event.spec.form != SpecForm::named || event.through_libpfm || is_reported ||
        review.command.mode == PerfMode::specs || (is_alias && event.spec.pmu.empty())) {
        return;
    }
    const Selection& selection = event.selections.front();
    const auto& known = kernel_events(review.cpu);
    const bool is_plain = std::ranges::any_of(known, [&](const KernelEvent& each) {
        return each.name == entry.name && each.raw == selection.raw;
    });
    EventSpec spec = is_plain ? EventSpec{.name = entry.name, .modifiers = event.spec.modifiers}
                              : review.respell(event, selection, selection.raw);
    for (const std::string_view part : split(name, ':')) {
        spec.modifiers += part == "u" || part == "k" ? part : "";
    }
    const std::string message = fmt::format(
        "perf's -e does not take the spelling {}. For -e it is {}.", event.text, spelling(spec));
    review.report("foreign-name", Severity::error, event, message,
                  replace_event(event, std::move(spec)));
}

} // namespace

bool check_kernel_name(Review& review, const UsedEvent& event) {
    if (!event.generic_name.empty()) {
        check_generic(review, event);
        return true;
    }
    const std::string name = written_name(event);
    if (event.spec.form == SpecForm::terms && find_other_pmu(event.spec.pmu) != nullptr) {
        if (event.kind == EventKind::package || event.kind == EventKind::free_running) {
            check_package_name(review, event, name);
        }
        return true;
    }
    if (event.selections.empty()) {
        return event.kind != EventKind::software && check_absent_alias(review, event, name);
    }
    const std::optional<Event>& entry = event.selections.front().entry;
    const bool is_kernels = entry && source_info(entry->source()).authority == Authority::kernel;
    if (is_kernels) {
        check_kernel_spelling(review, event, *entry);
    }
    if (is_kernels && event.selections.size() == 1 && !event.through_libpfm &&
        equals_ignoring_case(name, entry->name) && !cache_event_name(entry->name)) {
        check_published(review, event, entry->name, entry->pmu);
    }
    return is_kernels;
}

} // namespace evcheck::commands
