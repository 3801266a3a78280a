// A definition that a later one replaces, and one that rests on itself.
#include "eventdb/derived/answer.hpp"
#include "validator/derived/inspection.hpp"

namespace evcheck::derived {
namespace {

std::string formula_in_names(const Place& place) {
    return place.definition->quantities.empty()
               ? ""
               : in_event_names(place, place.definition->quantities.front());
}

bool has_unknown_event(const Inspection& inspection) {
    return std::ranges::any_of(inspection.definition().inputs, [&](const Input& input) {
        return inspection.bound(input).outcome == Outcome::unknown;
    });
}

} // namespace

void check_redefinition(const Inspection& inspection) {
    const Definition& earlier = inspection.definition();
    if (earlier.replaced_at == 0) {
        return;
    }
    const Sheet& sheet = inspection.sheet();
    const Definition& later =
        *std::ranges::lower_bound(sheet.definitions, earlier.replaced_at, {}, &Definition::line);
    const std::string before = formula_in_names(inspection.place);
    const std::string after = formula_in_names({&sheet, &later});
    // A block for fewer models rightly replaces what does not work on them.
    const bool is_harmless = equals_ignoring_case(before, after) || has_unknown_event(inspection);
    inspection
        .report(
            is_harmless ? Severity::note : Severity::warning, fmt::format("{} {}", before, after),
            later.line,
            equals_ignoring_case(before, after)
                ? fmt::format("Line {} has already defined it in the same way.", earlier.line)
                : fmt::format("It is defined as {} in line {}, and then silently replaced by {}.",
                              before, earlier.line, after))
        .fix = "Remove or rename one of the two lines.";
}

void check_circular_formula(const Inspection& inspection) {
    if (inspection.sheet().dialect != Dialect::perf) {
        return;
    }
    for (const Place& place : inspection.binder.with_references(inspection.place)) {
        for (const Input& input : place.definition->inputs) {
            if (inspection.binder.bind(place, input).reference == inspection.place) {
                inspection.report(
                    Severity::error, "circle", inspection.definition().line,
                    place == inspection.place
                        ? "It refers to itself."
                        : fmt::format("It refers to itself by way of {}.", place.definition->name));
                return;
            }
        }
    }
}

} // namespace evcheck::derived
