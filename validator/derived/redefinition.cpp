// A definition that a later one replaces, and one that rests on itself.
#include "eventdb/derived/answer.hpp"
#include "validator/derived/inspection.hpp"

#include <set>

namespace evcheck::derived {
namespace {

bool has_unknown_event(const Inspection& inspection) {
    return std::ranges::any_of(inspection.definition().inputs, [&](const Input& input) {
        return inspection.bound(input).outcome == Outcome::unknown;
    });
}

/// perf keeps both of two metrics with one name, and its users get one or the other.
void check_second_metric(const Inspection& inspection) {
    const Place& later = inspection.place;
    for (const Place& earlier : inspection.binder.namesakes(later)) {
        if (earlier == later) {
            return;
        }
        // Intel has a second file for the Xeon Max, which shares the CPUID of its base model.
        const bool is_rival =
            earlier.definition->core_pmu == later.definition->core_pmu &&
            (earlier.sheet == later.sheet ||
             (earlier.sheet->is_from_whole_set && later.sheet->is_from_whole_set &&
              later.sheet->source == Source::perf));
        if (is_rival) {
            const std::string before = replace_all(in_event_names(earlier), " ", "");
            const bool is_same =
                equals_ignoring_case(before, replace_all(in_event_names(later), " ", ""));
            inspection
                .report(is_same ? Severity::note : Severity::warning, before,
                        later.definition->line,
                        fmt::format("{} is already defined in {}:{}, with {} formula.",
                                    later.definition->name, earlier.sheet->name,
                                    earlier.definition->line, is_same ? "the same" : "another"))
                .fix = "Remove or rename one of the two metrics.";
            return;
        }
    }
}

} // namespace

void check_redefinition(const Inspection& inspection) {
    const Definition& earlier = inspection.definition();
    if (inspection.sheet().kind == Kind::metric) {
        check_second_metric(inspection);
    }
    if (earlier.replaced_at == 0) {
        return;
    }
    const Sheet& sheet = inspection.sheet();
    const Definition& later =
        *std::ranges::lower_bound(sheet.definitions, earlier.replaced_at, {}, &Definition::line);
    const std::string before = in_event_names(inspection.place);
    const std::string after = in_event_names({&sheet, &later});
    // A block for fewer models rightly replaces what does not work on them.
    const bool is_harmless = equals_ignoring_case(before, after) || has_unknown_event(inspection);
    Fault& fault = inspection.report(
        is_harmless ? Severity::note : Severity::warning, fmt::format("{} {}", before, after),
        later.line,
        equals_ignoring_case(before, after)
            ? fmt::format("{} is already defined in line {}, in the same way.", earlier.name,
                          earlier.line)
            : fmt::format(
                  "{} is defined as {} in line {}, but line {} silently replaces that with {}.",
                  earlier.name, before, earlier.line, later.line, after));
    fault.fix = "Remove or rename one of the two lines.";
    fault.witnesses.push_back(
        {.source = std::string(to_string(sheet.source)),
         .text = fmt::format("{} is first defined as {}.", earlier.name, before),
         .table = sheet.name,
         .event = earlier.name,
         .location = Location{sheet.path, earlier.line}});
}

void check_circular_formula(const Inspection& inspection) {
    const Definition& own = inspection.definition();
    const std::vector<Place> places = inspection.binder.with_references(inspection.place);
    const std::set<Place> followed(places.begin(), places.end());
    for (const Place& place : places) {
        for (const Input& input : place.definition->inputs) {
            const Place used = inspection.binder.bind(place, input).reference;
            if (used == inspection.place) {
                inspection.report(
                    Severity::error, "circle", own.line,
                    fmt::format("{} refers to itself{}.", own.name,
                                place == used ? "" : " through " + place.definition->name));
                return;
            }
            if (used.definition != nullptr && !followed.contains(used)) {
                inspection.report(Severity::warning, "depth", own.line,
                                  fmt::format("{} was not checked in full: it uses other {}s "
                                              "beyond the limit of {} levels.",
                                              own.name, to_string(inspection.sheet().kind),
                                              max_reference_depth));
                return;
            }
        }
    }
}

} // namespace evcheck::derived
