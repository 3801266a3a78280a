// A group, preset or metric names an event that its tool does not have.
#include "eventdb/libpfm/library.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/source_info.hpp"
#include "validator/derived/inspection.hpp"

namespace evcheck::derived {
namespace {

std::string nearest_event(const Inspection& inspection, std::string_view name) {
    std::vector<std::string> names;
    for (const Table* table : inspection.binder.tables_of(inspection.sheet())) {
        std::ranges::transform(table->events, std::back_inserter(names), &Event::name);
    }
    // A newer list often has the name with one more word, as in CAS_COUNT_SCH0_RD.
    const std::string key = name_key(name);
    const std::size_t last = key.rfind('_');
    std::vector<std::string> nearest;
    if (last != std::string::npos) {
        const std::string pattern = fmt::format("{}_*{}", key.substr(0, last), key.substr(last));
        std::ranges::copy_if(names, std::back_inserter(nearest),
                             [&](const std::string& each) { return glob_matches(pattern, each); });
    }
    constexpr std::size_t most = 3;
    if (nearest.empty() || nearest.size() > most) {
        nearest = nearest_names(name, names, most);
    }
    return nearest.empty() ? fmt::format("Use an event that exists, or remove the {}.",
                                         to_string(inspection.sheet().kind))
                           : fmt::format("Use an event that exists. The nearest names, which may "
                                         "count something else: {}.",
                                         join(nearest, ", "));
}

bool has_vendor_table(const Inspection& inspection) {
    const CpuId cpu = inspection.binder.cpu_of(inspection.sheet());
    // libpfm4 and perf name the events of AMD differently.
    return cpu.vendor == Vendor::intel &&
           std::ranges::any_of(inspection.binder.database().tables_for(cpu),
                               [](const Table* table) {
                                   return source_info(table->source).is_vendor() &&
                                          !table->events.empty() && table->events.front().is_core();
                               });
}

/// PAPI brings a libpfm4 of its own, which may be newer than the one at hand and have the name.
/// Names that libpfm4 adds come from the vendor's table.
void report_unknown_to_library(const Inspection& inspection, const Input& input,
                               const Bound& bound) {
    const auto& tables = inspection.binder.tables_of(inspection.sheet());
    const bool is_source_tree = !tables.empty() && is_libpfm_source(*tables.front());
    const Severity severity = is_source_tree                 ? Severity::error
                              : bound.raw                    ? Severity::note
                              : has_vendor_table(inspection) ? Severity::error
                                                             : Severity::warning;
    const std::string_view outcome =
        is_source_tree ? ", so PAPI drops the preset"
        : severity == Severity::error
            ? ". Intel's table has no such event either, so PAPI drops the preset"
        : severity == Severity::note
            ? ". Another table has the event, so PAPI's own libpfm4 may have it too"
            : ". Unless PAPI's own libpfm4 has the event, PAPI drops the preset";
    inspection
        .report(severity, input.event, input.line,
                fmt::format("{} does not accept {} in its table {} ({}){}.",
                            is_source_tree ? "libpfm4" : "libpfm " + libpfm::library_file().version,
                            input.event, inspection.sheet().library_table, bound.refusal, outcome))
        .fix = nearest_event(inspection, input.event);
}

std::string missing_from_list(const Table& list, const std::string& event) {
    for (const BuildDifference& difference : differences_of(list)) {
        if (difference.effect == BuildEffect::lost && difference.entry == event) {
            return fmt::format("{} is written in {}:{}, but LIKWID's build drops it", event,
                               list.name, difference.line);
        }
    }
    return fmt::format("{} is not in {}", event, list.name);
}

} // namespace

void check_formula_event(const Inspection& inspection) {
    const Sheet& sheet = inspection.sheet();
    // The rule metric-event has Intel's metrics; a part of perf's folder proves nothing.
    if (sheet.dialect == Dialect::intel ||
        (sheet.kind == Kind::metric && !sheet.is_from_whole_set)) {
        return;
    }
    constexpr std::size_t most_with_advice = 2; // a search for names takes long
    std::size_t reported = 0;
    for (const Input& input : inspection.definition().inputs) {
        const Bound& bound = inspection.bound(input);
        if (sheet.kind == Kind::metric && !input.is_optional && !bound.obstacle.empty()) {
            inspection
                .report(Severity::warning, input.event, input.line,
                        fmt::format("{}, so perf cannot count the metric.", bound.obstacle))
                .fix = "Use an event that Linux has, or remove the metric from this CPU's file.";
        }
        if (bound.outcome != Outcome::unknown || input.is_optional) {
            continue;
        }
        if (sheet.kind == Kind::preset) {
            report_unknown_to_library(inspection, input, bound);
            continue;
        }
        Fault& fault = inspection.report(
            Severity::error, input.event, input.line,
            sheet.kind == Kind::group
                ? fmt::format(
                      "{}. LIKWID skips the event, and uses 0 as its count.",
                      missing_from_list(*inspection.binder.tables_of(sheet).front(), input.event))
                : fmt::format("{} is neither an event nor a metric of this CPU, so perf refuses "
                              "the metric.",
                              input.event));
        fault.fix = ++reported > most_with_advice ? "" : nearest_event(inspection, input.event);
    }
}

} // namespace evcheck::derived
