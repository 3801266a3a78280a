// Names of events that perf, the kernel or this CPU does not have.
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/metric_rules.hpp"
#include "validator/commands/name_checks.hpp"
#include "validator/commands/rules.hpp"
#include "validator/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// The event under another name, wherever in the spec the name stands.
EventSpec renamed(EventSpec spec, const std::string& old_name, const std::string& name) {
    for (std::string* place : {&spec.name, &spec.pmu}) {
        *place = *place == old_name ? name : *place;
    }
    for (Term& term : spec.terms) {
        term.name = term.name == old_name ? name : term.name;
    }
    return spec;
}

/// The names that the event's option takes.
std::vector<std::string> known_names(const Review& review, const UsedEvent& event) {
    std::vector<std::string> names;
    for (const OtherName& other : other_names()) {
        if (other.kind <= OtherKind::generic && !event.through_libpfm) {
            names.emplace_back(other.name);
        }
    }
    for (const CacheEvent& cache : cache_events({review.cpu, core_pmus(review.cpu).front()})) {
        names.emplace_back(cache.name);
    }
    const bool libpfm_only = event.through_libpfm || !has_vendor_table(review);
    for (const Table* table : review.database.tables_for(review.cpu)) {
        if (libpfm_only ? source_info(table->source).authority != Authority::library
                        : !is_vendor_source(table->source)) {
            continue;
        }
        for (const Event& entry : table->events) {
            names.push_back(event.through_libpfm ? entry.name
                                                 : to_lower(replace_all(entry.name, ":", ".")));
        }
    }
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

/// Whether perf's own table is missing, and may have the name where the loaded ones do not.
bool may_be_perfs_own(const Review& review, std::string_view name) {
    const std::vector<const Table*> tables = review.database.tables_for(review.cpu);
    if (std::ranges::count(tables, Source::perf, &Table::source) != 0) {
        return false;
    }
    const auto lists_it = [&](const DataRow& row) {
        return std::ranges::any_of(row.list("names"),
                                   [&](auto pattern) { return glob_matches(pattern, name); });
    };
    return !has_vendor_table(review) ||
           std::ranges::any_of(hardware::facts_for("perf_names.txt", review.cpu), lists_it);
}

/// Sentences on the CPUs that have the name, and on what comes closest here; empty if none has it.
std::string trace_name(Review& review, const std::string& name, bool with_successors) {
    std::vector<Match> matches;
    try {
        matches = find_by_name(review.listings.tables_naming(name), {}, name);
    } catch (const UsageError&) {
        return ""; // another CPU's table refuses the name's modifiers
    }
    const auto is_vendors = [](const Match& match) {
        return is_vendor_source(match.event.source());
    };
    std::ranges::stable_partition(matches, is_vendors);
    std::vector<CpuId> cpus;
    for (const Match& match : matches) {
        std::ranges::copy_if(match.cpus, std::back_inserter(cpus),
                             [](const CpuId& cpu) { return find_model(cpu) != nullptr; });
    }
    if (cpus.empty()) {
        return "";
    }
    return fmt::format(" It is an event of {}.{}", name_models(review, cpus, 12),
                       with_successors ? name_successors(review, matches.front().event) : "");
}

/// "0x3f24", or "r3F24H" and "3F24H" with the suffix of Intel's manuals.
std::optional<std::uint64_t> misspelt_raw_code(std::string_view name) {
    if (starts_with_ignoring_case(name, "0x")) {
        return parse_number(name);
    }
    name.remove_prefix(name.starts_with('r') ? 1 : 0);
    const bool has_suffix = name.ends_with('H') || name.ends_with('h');
    return has_suffix && std::ranges::any_of(name, is_digit)
               ? parse_hex(name.substr(0, name.size() - 1))
               : std::nullopt;
}

void report_unknown_name(Review& review, const UsedEvent& event, const std::string& name) {
    if (name.starts_with("PAPI_")) {
        review.report(
            "unknown-event", Severity::error, event,
            fmt::format("{0} is one of PAPI's presets, which perf does not take. 'evcheck "
                        "encode {0}' shows the events behind it.",
                        name));
        return;
    }
    if (const auto code = misspelt_raw_code(name)) {
        review.report(
            "syntax", Severity::error, event,
            fmt::format("perf writes a raw code as {}, not {}.", raw_code(*code), name),
            replace_event(
                event, {.form = SpecForm::raw, .raw = *code, .modifiers = event.spec.modifiers}));
        return;
    }
    const std::vector<std::string> names = known_names(review, event);
    const std::string key = common_key(name_key(name));
    const auto successor = std::ranges::find_if(
        names, [&](const std::string& known) { return common_key(name_key(known)) == key; });
    const std::vector<std::string> nearest = successor != names.end()
                                                 ? std::vector{*successor}
                                                 : nearest_names(to_lower(name), names, 3);
    const auto is_typo = [&](const std::string& known) {
        constexpr std::size_t shortest = 4; // "ls" is not a mistyped "cs"
        return edit_distance(to_lower(name), to_lower(known)) <= (name.size() < shortest ? 0U : 1U);
    };
    const bool misspelt_generic = !nearest.empty() && is_typo(nearest.front()) &&
                                  find_other_event(nearest.front()) != nullptr;
    const bool certain =
        event.through_libpfm || !may_be_perfs_own(review, name) || misspelt_generic;
    const std::string origin =
        misspelt_generic ? "" : trace_name(review, name, successor == names.end());
    // Another CPU's event is no typo, even where a digit is all that differs.
    const bool one_candidate = successor != names.end() ||
                               (origin.empty() && std::ranges::count_if(nearest, is_typo) == 1);
    const bool shows_nearest = !nearest.empty() && !contains(origin, "closest");
    review.report(
        "unknown-event", certain ? Severity::error : Severity::warning, event,
        fmt::format("No loaded table of {} has an event {}.{}{}{}",
                    describe(std::vector{review.cpu}), name, origin,
                    shows_nearest ? fmt::format(" Nearest: {}.", join(nearest, ", ")) : "",
                    certain ? ""
                            : " perf's own table, which is not loaded, may have it; see 'evcheck "
                              "fetch'."),
        certain && one_candidate ? replace_event(event, renamed(event.spec, name, nearest.front()))
                                 : Repair{});
}

/// perf's -e takes the vendor's names, in any case but with their dots.
void check_spelling(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::string& name = event.spec.name;
    const bool libpfm_syntax = contains(name, ":") || !event.spec.pmu.empty();
    const auto same_name = [&](const Event* entry) {
        return is_vendor_source(entry->source()) &&
               (contains(name, ".") || !contains(entry->name, "."));
    };
    const bool known_to_perf =
        !has_vendor_table(review) ||
        std::ranges::any_of(review.database.find(review.cpu, selection.entry->key), same_name);
    if (!libpfm_syntax && known_to_perf) {
        return;
    }
    EventSpec spec = review.respell(event, selection, selection.raw);
    const std::vector<const Listed*> same = review.listing(selection).exact(selection.raw);
    // perf renames some offcore events of Intel's.
    if (!same.empty() && same.front()->entry != nullptr && selection.raw.config1 == 0 &&
        is_vendor_source(same.front()->entry->source())) {
        spec = {.name = to_lower(same.front()->name), .modifiers = spec.modifiers};
    }
    for (const std::string_view part : split(name, ':')) {
        spec.modifiers += part == "u" || part == "k" ? part : "";
    }
    const std::string message =
        libpfm_syntax
            ? fmt::format(
                  "{} is libpfm4's spelling, which perf takes only after --pfm-events; "
                  "after -e it reads a colon as a tracepoint or a modifier. For -e it is {}.",
                  event.text, spelling(spec))
            : fmt::format("perf takes its names from the vendor's table, and {} is only in another "
                          "tool's. For -e it is {}.",
                          event.text, spelling(spec));
    review.report("foreign-name", libpfm_syntax ? Severity::error : Severity::warning, event,
                  message, replace_event(event, std::move(spec)));
}

} // namespace

bool has_vendor_table(const Review& review) {
    return std::ranges::any_of(review.database.tables_for(review.cpu),
                               [](const Table* table) { return is_vendor_source(table->source); });
}

void check_names(Review& review) {
    for (const UsedEvent& event : review.events) {
        if (check_pmu(review, event) || check_kernel_name(review, event) ||
            check_metric_as_event(review, event)) {
            continue;
        }
        const bool is_perfs = !event.through_libpfm && review.command.mode != PerfMode::specs;
        if (event.kind == EventKind::unknown) {
            report_unknown_name(review, event, event.unknown_name());
        } else if (is_perfs && event.spec.form == SpecForm::named && !event.selections.empty() &&
                   event.selections.front().entry && find_other_event(event.spec.name) == nullptr) {
            check_spelling(review, event, event.selections.front());
        }
        check_two_meanings(review, event);
        for (const Selection& selection : event.selections) {
            check_missing_field(review, event, selection);
        }
    }
}

} // namespace evcheck::commands
