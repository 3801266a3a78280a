// Sources: tools/perf/builtin-stat.c and util/metricgroup.c of Linux 6.12; LIKWID's
// src/perfgroup.c.
#include "validator/commands/metric_rules.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/derived/answer.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/derived/reach.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::commands {
namespace {

using derived::Dialect;
using derived::Place;

struct MetricRequest {
    std::string name;
    std::string option; // the long name
};

std::vector<MetricRequest> metric_requests(const PerfCommand& command) {
    std::vector<MetricRequest> requests;
    for (const PerfOption& option : command.options) {
        const std::string value = option.value ? option.value->value : "";
        if (!asks_for_metrics(command.mode, option) || is_unresolved(value)) {
            continue;
        }
        if (option.name == "topdown") {
            const auto level = parse_number(command.value("td-level").value_or("1")).value_or(1);
            requests.push_back(
                {fmt::format("TopdownL{}", std::max<std::uint64_t>(level, 1)), option.name});
        }
        for (const std::string_view name : words(value, ",")) {
            requests.push_back({std::string(name), option.name});
        }
    }
    return requests;
}

std::vector<Place> definitions_in(const Review& review, Dialect dialect) {
    std::vector<Place> places = derived::definitions_for(review.database, {review.cpu});
    std::erase_if(places, [&](const Place& place) { return place.sheet->dialect != dialect; });
    return places;
}

/// The definitions that the tool would choose from, and whether those are all that it has.
struct MetricStock {
    std::vector<Place> places;
    bool is_complete = false;
    bool is_tools_own = true;
};

MetricStock stock_for(const Review& review) {
    const bool is_likwid = review.command.mode == PerfMode::likwid;
    const Dialect dialect = is_likwid ? Dialect::likwid : Dialect::perf;
    MetricStock stock{definitions_in(review, dialect)};
    stock.is_complete = std::ranges::any_of(review.database.sheets(), [&](const auto& sheet) {
        return sheet->dialect == dialect && sheet->is_from_whole_set && sheet->covers(review.cpu);
    });
    if (stock.places.empty() && !is_likwid) { // perf's metrics are generated from Intel's
        return {definitions_in(review, Dialect::intel), false, false};
    }
    return stock;
}

std::string name_in_perf(const derived::Definition& definition) {
    return definition.perf_name.empty() ? definition.name : definition.perf_name;
}

std::vector<Place> chosen_by(const std::string& name, const MetricStock& stock) {
    std::vector<Place> chosen = stock.places;
    std::erase_if(chosen, [&](const Place& place) {
        const derived::Definition& each = *place.definition;
        if (place.sheet->kind == derived::Kind::group) {
            return each.name != name; // the name of a file
        }
        return name != "all" && !equals_ignoring_case(name, name_in_perf(each)) &&
               !each.belongs_to(name) &&
               (!each.metric_groups.empty() || !equals_ignoring_case(name, "No_group"));
    });
    return chosen;
}

void report_unknown_metric(Review& review, const MetricRequest& request, const MetricStock& stock) {
    std::set<std::string> names;
    for (const Place& place : stock.places) {
        names.insert(place.definition->name);
        names.insert(place.definition->metric_groups.begin(),
                     place.definition->metric_groups.end());
    }
    const std::vector<std::string> nearest =
        nearest_names(request.name, {names.begin(), names.end()}, 3);
    const std::string advice =
        nearest.empty() ? "" : fmt::format(" Nearest: {}.", join(nearest, ", "));
    const std::string model = describe(std::vector{review.cpu});
    if (review.command.mode == PerfMode::likwid) {
        review.report(
            "unknown-metric", Severity::warning, {request.name},
            fmt::format("LIKWID has no group {} on {}. likwid-perfctr will stop, unless you "
                        "have your own group of that name in ~/.likwid/groups.{}",
                        request.name, model, advice));
    } else {
        review.report("unknown-metric", Severity::error, {request.name},
                      fmt::format("perf's tables have no metric or metric group {} on {}{}. Other "
                                  "versions of perf may have other names.{}",
                                  request.name, model,
                                  request.option == "topdown" ? ", which --topdown needs" : "",
                                  advice));
    }
}

std::string without_definitions(const Review& review, const std::string& name) {
    if (review.command.mode == PerfMode::likwid) {
        return fmt::format(
            "the group {}: LIKWID's groups of this CPU are not loaded; see 'evcheck fetch'", name);
    }
    const bool has_events =
        std::ranges::any_of(review.database.tables_for(review.cpu),
                            [](const Table* table) { return table->source == Source::perf; });
    return fmt::format("perf's formula for {}: {}", name,
                       has_events
                           ? "the loaded tables of perf have no such metric for this CPU"
                           : "perf's metrics of this CPU are not loaded; see 'evcheck fetch'");
}

void report_metric_defects(Review& review, const MetricRequest& request,
                           const std::vector<Place>& chosen) {
    for (const Finding& defect :
         derived::defects_of(chosen, review.listings.defects(Witnesses::this_cpu))) {
        Finding& finding =
            review.report("formula-defect", defect.severity, {request.name}, defect.message);
        finding.id = finding_id(finding.rule, defect.id);
        finding.source = defect.source;
        finding.location = defect.location;
    }
}

} // namespace

bool asks_for_metrics(PerfMode mode, const PerfOption& option) {
    return mode == PerfMode::likwid
               ? option.name == "group" && option.groups.empty()
               : mode == PerfMode::stat && (option.name == "metrics" || option.name == "topdown");
}

bool asks_for_metrics(const PerfCommand& command) {
    return std::ranges::any_of(command.options, [&](const PerfOption& option) {
        return asks_for_metrics(command.mode, option);
    });
}

void check_metrics(Review& review) {
    const std::vector<MetricRequest> requests = metric_requests(review.command);
    const MetricStock stock = requests.empty() ? MetricStock{} : stock_for(review);
    derived::Binder binder(review.database);
    for (const MetricRequest& request : requests) {
        const std::vector<Place> chosen = chosen_by(request.name, stock);
        if (chosen.empty() && stock.is_complete) {
            report_unknown_metric(review, request, stock);
        } else if (chosen.empty() || !stock.is_tools_own) {
            review.unchecked.push_back(without_definitions(review, request.name));
        } else if (binder.tables_of(*chosen.front().sheet).empty()) {
            review.unchecked.push_back(fmt::format(
                "the events of {}: their table is not loaded; see 'evcheck fetch'", request.name));
        }
        if (!chosen.empty() && stock.is_tools_own) {
            report_metric_defects(review, request, chosen);
        }
    }
}

bool check_metric_as_event(Review& review, const UsedEvent& event) {
    if (event.kind != EventKind::unknown || event.spec.form != SpecForm::named) {
        return false;
    }
    const auto places = derived::find_definitions(review.database, {review.cpu}, event.spec.name);
    if (places.empty()) {
        return false;
    }
    const derived::Sheet& sheet = *places.front().sheet;
    const bool is_metric = sheet.kind == derived::Kind::metric;
    review.report(
        "foreign-name", Severity::error, event,
        fmt::format("{} is a {}{}, not an event. {}'evcheck {}' shows the events behind it.",
                    event.text, to_string(sheet.kind),
                    places.front().definition->answers_to(event.spec.name) ? "" : " group",
                    is_metric ? "perf stat takes it after -M; " : "", event.spec.name));
    return true;
}

void describe_metrics(const Review& review, std::vector<EventExplanation>& items) {
    const std::vector<MetricRequest> requests = metric_requests(review.command);
    const MetricStock stock = requests.empty() ? MetricStock{} : stock_for(review);
    derived::Binder binder(review.database);
    for (const MetricRequest& request : requests) {
        const std::vector<Place> chosen = chosen_by(request.name, stock);
        if (chosen.empty()) {
            continue;
        }
        EventExplanation& item =
            items.emplace_back(EventExplanation{.spec = request.name, .kind = EventKind::hardware});
        std::vector<std::string> members;
        std::set<std::string> seen;
        for (const Place& place : chosen) {
            members.push_back(name_in_perf(*place.definition));
            for (const derived::Counted& event :
                 derived::answer_for(binder, place, {review.cpu}, "").events) {
                if (!event.perf.empty() && seen.insert(event.perf).second) {
                    item.counts.push_back({event.bound.pmu,
                                           event.bound.raw.value_or(RawConfig{}),
                                           event.perf,
                                           {event.name}});
                }
            }
        }
        const auto& [sheet, definition] = chosen.front();
        item.remark =
            definition->answers_to(request.name)
                ? fmt::format("{}: {}", describe(*sheet, definition->name), definition->description)
                : fmt::format("A group of {}: {}", counted(members.size(), "metric"),
                              enumerate(members));
    }
}

} // namespace evcheck::commands
