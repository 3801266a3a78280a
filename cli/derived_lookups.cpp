#include "cli/derived_lookups.hpp"

#include "cli/console.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/support/text.hpp"
#include "validator/derived/reach.hpp"
#include "validator/lint.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::cli {

LoadRequest with_formulas(LoadRequest request) {
    request.only_names.clear();
    request.metrics = request.derived = true;
    return request;
}

DerivedLookups::DerivedLookups(LoadRequest request) : request_(with_formulas(std::move(request))) {}

derived::Binder& DerivedLookups::binder() {
    if (!binder_) {
        binder_.emplace(
            database_.emplace(request_.paths.empty() ? Database() : load_database(request_)));
    }
    return *binder_;
}

bool DerivedLookups::add(const std::string& query) {
    const bool is_answered = std::ranges::any_of(
        found_, [&](const DerivedLookup& each) { return each.answer.query == query; });
    if (is_answered || query.find_first_of(":/") != std::string::npos) {
        return is_answered;
    }
    const auto places = derived::find_definitions(binder().database(), request_.cpus, query);
    for (const derived::Place& place : places) {
        add(query, place);
    }
    return !places.empty();
}

void DerivedLookups::add(const std::string& query, const derived::Place& place) {
    if (!findings_) {
        findings_ = lint(binder().database(), request_.cpus).findings;
    }
    found_.push_back({derived::answer_for(binder(), place, request_.cpus, query),
                      derived::defects_of({place}, *findings_)});
}

std::vector<derived::Place> DerivedLookups::matching(const std::string& pattern) {
    const bool is_glob = pattern.find_first_of("*?") != std::string::npos;
    const auto fits = [&](const std::string& text) {
        return is_glob ? glob_matches(pattern, text) : contains_ignoring_case(text, pattern);
    };
    std::vector<derived::Place> places =
        derived::definitions_for(binder().database(), request_.cpus);
    std::erase_if(places, [&](const derived::Place& place) {
        const derived::Definition& each = *place.definition;
        return !fits(each.name) && !fits(each.perf_name) && !fits(each.description) &&
               !each.belongs_to(pattern);
    });
    return places;
}

void DerivedLookups::add_near_names(std::vector<Lookup>& lookups) {
    if (!binder_) {
        return;
    }
    std::vector<std::string> names;
    for (const derived::Place& place : matching("")) {
        names.push_back(place.definition->perf_name.empty() ? place.definition->name
                                                            : place.definition->perf_name);
    }
    for (Lookup& lookup : lookups) {
        if (lookup.matches.empty() && lookup.elsewhere.empty() && lookup.nearest_names.empty()) {
            lookup.nearest_names = nearest_names(lookup.query, names);
        }
    }
}

std::string DerivedLookups::elsewhere(const std::string& query) const {
    if (request_.paths.empty() || query.find_first_of(":/.") != std::string::npos) {
        return "";
    }
    LoadRequest request = request_;
    request.all_cpus = true;
    request.only_names = {query};
    const Database database = load_database(request);
    const std::vector<derived::Place> places = derived::find_definitions(database, {}, query);
    std::vector<CpuId> cpus;
    for (const derived::Place& place : places) {
        cpus.insert(cpus.end(), place.sheet->cpus.begin(), place.sheet->cpus.end());
    }
    sort_unique(cpus);
    return places.empty() ? ""
                          : wrap(printable(fmt::format("{} exists only for other CPUs: {}.",
                                                       describe(*places.front().sheet, query),
                                                       describe(cpus))));
}

std::string DerivedLookups::text_for(const Lookup& lookup) const {
    std::vector<std::string> blocks;
    for (const DerivedLookup& each : found_) {
        if (each.answer.query == lookup.query) {
            blocks.push_back(render_derived(each, output_style()));
        }
    }
    // Looking at every CPU takes long, so a long list of names goes without.
    const bool is_unknown = blocks.empty() && lookup.matches.empty() && lookup.elsewhere.empty();
    return is_unknown && ++searches_ <= 2 ? elsewhere(lookup.query) : join(blocks, "\n");
}

} // namespace evcheck::cli
