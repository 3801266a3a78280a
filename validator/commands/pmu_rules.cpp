// PMUs that the machine lacks, and terms that a PMU does not take.
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/numbered_rules.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// As perf matches: with or without "uncore_" and a box number, and with wildcards.
bool names_pmu(std::string_view written, const Pmu& pmu) {
    constexpr std::string_view prefix = "uncore_";
    for (const std::string_view name : {std::string_view(pmu.name), pmu.kind()}) {
        if (glob_matches(written, name) ||
            (name.starts_with(prefix) && glob_matches(written, name.substr(prefix.size())))) {
            return true;
        }
    }
    return false;
}

const Pmu* find_pmu(const std::vector<Pmu>& pmus, std::string_view written) {
    const auto found =
        std::ranges::find_if(pmus, [&](const Pmu& pmu) { return names_pmu(written, pmu); });
    return found == pmus.end() ? nullptr : &*found;
}

/// The PMU whose format the event's terms must fit; null if it is not known.
const Pmu* format_of(const Review& review, const UsedEvent& event) {
    return review.has_sysfs() ? find_pmu(review.database.machine_pmus(review.cpu), event.spec.pmu)
                              : find_pmu(builtin_pmus(review.cpu),
                                         hardware::table_pmu(review.cpu, event.spec.pmu));
}

/// The spec with its first faulty term mended, and the reason; the reason is empty if none is.
std::pair<EventSpec, std::string> mend_terms(EventSpec spec, const Pmu& pmu) {
    std::vector<std::string> fields;
    fields.reserve(pmu.fields.size());
    for (const FormatField& field : pmu.fields) {
        fields.push_back(field.name);
    }
    const bool has_umask = std::ranges::count(spec.terms, "umask", &Term::name) != 0;
    for (Term& term : spec.terms) {
        const FormatField* field = pmu.field(term.name);
        const std::string text = term.value.value_or("1");
        const auto value = parse_number(text);
        // Intel's manuals write 24H.
        const std::string digits = to_lower(text.substr(0, text.find_last_not_of("hH") + 1));
        if (field == nullptr && !is_perf_term(term.name) && !term.name.starts_with("config")) {
            const std::vector<std::string> nearest =
                term.name == "cmask" && pmu.field("thresh") != nullptr
                    ? std::vector<std::string>{"thresh"}
                    : nearest_names(term.name, fields, 1);
            // Short names are all near each other, and "any" is no misspelt "inv".
            const bool is_meant =
                !nearest.empty() &&
                (term.name == "cmask" ? nearest.front().starts_with("thresh")
                                      : edit_distance(term.name, nearest.front()) == 1);
            if (is_meant && std::ranges::count(spec.terms, nearest.front(), &Term::name) == 0) {
                term.name = nearest.front();
                return {spec, fmt::format("On this PMU the term is called {}.", nearest.front())};
            }
        } else if (field != nullptr && !value && parse_hex(digits)) {
            term.value = "0x" + digits;
            return {spec, fmt::format("Write {}={}.", term.name, *term.value)};
        } else if (term.name == "event" && field != nullptr && value > field->max_value() &&
                   value <= 0xffffU && !has_umask && pmu.field("umask") != nullptr) {
            term.value = hex(*value & 0xff);
            spec.terms.push_back({"umask", hex(*value >> 8)});
            return {spec, "The upper byte of such a code is the umask."};
        }
    }
    return {spec, ""};
}

bool report_unchecked(Review& review, const UsedEvent& event, std::string_view pmu) {
    review.report("unchecked-pmu", Severity::note, event,
                  fmt::format("{} was not checked: evcheck does not know the terms of {}. Give a "
                              "copy of the machine's /sys with --sysfs.",
                              event.text, pmu));
    return true;
}

void report_refused(Review& review, const UsedEvent& event) {
    const Pmu* pmu = format_of(review, event);
    if (pmu != nullptr && !pmu->fields_are_known) {
        report_unchecked(review, event, pmu->name);
        return;
    }
    const auto [mended, hint] =
        pmu != nullptr ? mend_terms(event.spec, *pmu) : std::pair(event.spec, std::string());
    review.report(
        "bad-term", Severity::error, event,
        fmt::format("perf refuses the event: {}.{}{}", event.remark, hint.empty() ? "" : " ", hint),
        hint.empty() ? Repair{} : replace_event(event, mended));
}

std::string kinds_of(const std::vector<Pmu>& pmus) {
    std::vector<std::string> kinds;
    for (const Pmu& pmu : pmus) {
        if (std::ranges::count(kinds, pmu.kind()) == 0) {
            kinds.emplace_back(pmu.kind());
        }
    }
    return enumerate(kinds, 16);
}

bool report_missing(Review& review, const UsedEvent& event, std::string_view pmu) {
    const bool sysfs = review.has_sysfs();
    review.report("missing-pmu", Severity::error, event,
                  fmt::format("{} needs the PMU {}, which {} lacks. It has {}.", event.text, pmu,
                              sysfs ? "this machine" : describe(std::vector{review.cpu}),
                              kinds_of(sysfs ? review.database.machine_pmus(review.cpu)
                                             : builtin_pmus(review.cpu))));
    return true;
}

bool check_core_pmu(Review& review, const UsedEvent& event) {
    const std::vector<std::string> pmus = core_pmus(review.cpu);
    if (event.spec.form == SpecForm::terms && is_core_pmu(event.spec.pmu) &&
        !hardware::has_numbered_events(review.cpu) && find_model(review.cpu) != nullptr &&
        std::ranges::count(pmus, event.spec.pmu) == 0) {
        EventSpec spec = event.spec;
        spec.pmu = pmus.front();
        review.report("missing-pmu", Severity::error, event,
                      fmt::format("{} has no PMU {}. Its cores count on {}.",
                                  describe(std::vector{review.cpu}), event.spec.pmu,
                                  enumerate(pmus)),
                      replace_event(event, std::move(spec)));
        return true;
    }
    const auto& machine = review.database.machine_pmus(review.cpu);
    if (!review.has_sysfs() || (!event.is_core() && !is_core_pmu(event.spec.pmu)) ||
        std::ranges::any_of(machine, [](const Pmu& pmu) { return is_core_pmu(pmu.name); })) {
        return false;
    }
    const bool falls_back =
        review.command.samples() && event.generic_name.ends_with("cycles") && event.precise == 0;
    review.report(
        "no-core-pmu", falls_back ? Severity::warning : Severity::error, event,
        fmt::format("This machine has no core PMU, as is usual for the guest of a "
                    "hypervisor, so {} {}. See 'evcheck doctor'; --cpu explains the "
                    "command for a machine that has one.",
                    event.text,
                    falls_back ? "falls back to the timer cpu-clock" : "is not supported"));
    return true;
}

/// "uncore_imc*" also matches uncore_imc_free_running, which has other codes.
bool check_wildcard(Review& review, const UsedEvent& event) {
    const auto is_free_running = [](const Selection& selection) {
        return selection.pmu.ends_with("_free_running");
    };
    const auto stray = std::ranges::find_if(event.selections, is_free_running);
    const auto meant = std::ranges::find_if_not(event.selections, is_free_running);
    if (!event.by_code || stray == event.selections.end() || meant == event.selections.end()) {
        return false;
    }
    EventSpec spec = event.spec;
    spec.pmu = meant->pmu;
    review.report("wildcard", Severity::warning, event,
                  fmt::format("{} matches {} too, where the code means something else or nothing. "
                              "Plain {} matches just the numbered boxes.",
                              event.spec.pmu, stray->pmu, meant->pmu),
                  replace_event(event, std::move(spec)));
    return true;
}

bool some_model_has(std::string_view written) {
    return std::ranges::any_of(cpu_models(), [&](const CpuModel& model) {
        return find_pmu(builtin_pmus(model.ids.front()), pmu_kind(written)) != nullptr;
    });
}

bool check_named_pmu(Review& review, const UsedEvent& event) {
    const std::string& written = event.spec.pmu;
    if ((event.kind == EventKind::ibs && review.cpu.vendor == Vendor::intel) ||
        (written.starts_with("intel_") && review.cpu.vendor == Vendor::amd)) {
        return report_missing(review, event, written);
    }
    if (format_of(review, event) != nullptr || event.kind == EventKind::hardware) {
        return false;
    }
    if (event.kind != EventKind::unknown) {
        // A copy of sysfs without the software PMU holds only the PMUs that someone cared for.
        const bool absent = review.machine_pmu("software") != nullptr &&
                            event.kind != EventKind::software && find_other_pmu(written) != nullptr;
        return absent && report_missing(review, event, written);
    }
    const bool takes_code = event.term("event") != nullptr || event.term("config") != nullptr;
    if (!takes_code && !written.starts_with("uncore") && !some_model_has(written)) {
        return false; // the name of an event, as in "foo/period=9/"
    }
    if (review.has_sysfs() || (some_model_has(written) && find_model(review.cpu) != nullptr)) {
        return report_missing(review, event, written);
    }
    review.report("unknown-event", Severity::warning, event,
                  fmt::format("evcheck knows no PMU {} on {}, only {}. Give a copy of the "
                              "machine's /sys with --sysfs.",
                              written, describe(std::vector{review.cpu}),
                              kinds_of(builtin_pmus(review.cpu))));
    return true;
}

} // namespace

void check_core_type_option(Review& review) {
    const auto type = review.command.value("cputype");
    if (!type || is_unresolved(*type) || find_model(review.cpu) == nullptr) {
        return;
    }
    const auto is_chosen = [&](const std::string& pmu) { return pmu.ends_with(*type); };
    if (std::ranges::none_of(core_pmus(review.cpu), is_chosen)) {
        review.report("missing-pmu", Severity::error, std::vector{*type},
                      fmt::format("perf refuses --cputype {}: {} has no such core type, only {}.",
                                  *type, describe(std::vector{review.cpu}),
                                  enumerate(core_pmus(review.cpu))));
        return;
    }
    for (const UsedEvent& event : review.events) {
        if (event.spec.form == SpecForm::named && event.generic_name.empty() && event.is_core() &&
            std::ranges::none_of(event.selections, is_chosen, &Selection::pmu)) {
            review.report("core-type", Severity::warning, event,
                          fmt::format("Only {} has {}, and --cputype {} leaves those cores out.",
                                      event.selections.front().pmu, event.text, *type));
        }
    }
}

bool check_pmu(Review& review, const UsedEvent& event) {
    if (event.kind == EventKind::unresolved ||
        (hardware::has_numbered_events(review.cpu) && check_pmu_name(review, event)) ||
        check_core_pmu(review, event) ||
        (event.spec.form == SpecForm::terms && check_named_pmu(review, event))) {
        return true;
    }
    const Pmu* format = event.spec.form == SpecForm::terms ? format_of(review, event) : nullptr;
    if (event.kind == EventKind::refused ||
        (event.kind == EventKind::unknown && format != nullptr && !format->fields_are_known)) {
        report_refused(review, event);
        return true;
    }
    if (check_wildcard(review, event)) {
        return true;
    }
    for (const Selection& selection : event.selections) {
        if (!review.has_sysfs() && trait(review.unit(selection), Trait::unregistered_pmu)) {
            review.report(
                "missing-pmu", Severity::error, event,
                fmt::format("{} needs the PMU {}, for which Linux 6.12 has no driver on {}.",
                            event.text, selection.pmu, describe(std::vector{review.cpu})));
            return true;
        }
        if (review.has_sysfs() && review.machine_pmu(selection.pmu, selection.box) == nullptr) {
            return report_missing(review, event, selection.box ? event.spec.pmu : selection.pmu);
        }
    }
    return false;
}

} // namespace evcheck::commands
