#include "results/derived_output.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

std::string derived_row(std::string_view label, std::string_view text) {
    return text.empty() ? "" : wrap(printable(text), fmt::format("  {:<10}", label));
}

std::string figure_text(const derived::Figure& figure, derived::Kind kind) {
    const std::string unit = figure.unit.empty() ? "" : fmt::format(" [{}]", figure.unit);
    return kind == derived::Kind::group
               ? fmt::format("{}{} = {}", figure.name, unit, figure.formula)
               : figure.formula + unit;
}

/// "X[MBOX0C0]+X[MBOX1C0]+X[MBOX2C0]" as "X[x3]", and blanks at which a line may break.
std::string condensed(std::string_view formula) {
    std::string result;
    while (!formula.empty()) {
        const std::size_t open = formula.find('[');
        if (open == std::string_view::npos) {
            break;
        }
        const std::size_t start = formula.find_last_of("+-*/(, ", open) + 1;
        result.append(formula.substr(0, start));
        const bool starts_term =
            start == 0 || formula[start - 1] == '(' || formula[start - 1] == '+';
        formula.remove_prefix(start);
        std::vector<std::pair<std::string_view, std::size_t>> names;
        std::size_t end = 0;
        for (std::size_t at = 0; starts_term;) {
            const std::size_t bracket = formula.find_first_of("[+-*/(), ", at);
            const std::size_t close = formula.find(']', at);
            if (bracket == std::string_view::npos || formula[bracket] != '[' ||
                close == std::string_view::npos ||
                (close + 1 < formula.size() && formula[close + 1] != '+' &&
                 formula[close + 1] != ')')) {
                break;
            }
            const std::string_view name = formula.substr(at, bracket - at);
            const auto known =
                std::ranges::find(names, name, [](const auto& each) { return each.first; });
            ++(known == names.end() ? names.emplace_back(name, 0) : *known).second;
            end = close + 1;
            if (end == formula.size() || formula[end] != '+') {
                break;
            }
            at = end + 1;
        }
        if (names.empty() ||
            std::ranges::any_of(names, [](const auto& each) { return each.second == 1; })) {
            end = open - start + 1;
            result.append(formula.substr(0, end));
        } else {
            std::vector<std::string> sums;
            sums.reserve(names.size());
            for (const auto& [name, count] : names) {
                sums.push_back(fmt::format("{}[x{}]", name, count));
            }
            result += join(sums, "+");
        }
        formula.remove_prefix(end);
    }
    return replace_all(result.append(formula), "+", " + ");
}

std::string event_text(const derived::Counted& event) {
    const std::string counters =
        event.counters.empty() ? ""
        : event.counters.size() < 3
            ? fmt::format(" on {}", derived::some_of(event.counters))
            : fmt::format(" on {} to {}", event.counters.front(), event.counters.back());
    const derived::Outcome outcome = event.bound.outcome;
    const std::string encoding = !event.perf.empty()             ? event.perf
                                 : !event.bound.obstacle.empty() ? '(' + event.bound.obstacle + ')'
                                 : outcome == derived::Outcome::unknown ? "(no such event)"
                                 : outcome == derived::Outcome::unchecked
                                     ? "(its table is not loaded)"
                                     : "(no perf event is known for it)";
    return fmt::format("{}{}: {}", event.name, counters, encoding);
}

Json counted_json(const derived::Counted& event) {
    const auto text_or_null = [](const std::string& text) {
        return text.empty() ? Json() : Json(text);
    };
    const std::optional<RawConfig>& raw = event.bound.raw;
    Json item;
    item["name"] = event.name;
    item["pmu"] = text_or_null(event.bound.pmu);
    item["config"] = text_or_null(raw ? hex(raw->config) : "");
    item["config1"] = text_or_null(raw ? hex(raw->config1) : "");
    item["perf"] = text_or_null(event.perf);
    if (!event.counters.empty()) {
        item["counters"] = event.counters;
    }
    return item;
}

Json derived_json(const DerivedLookup& lookup) {
    const derived::Answer& answer = lookup.answer;
    const auto& [sheet, definition] = answer.place;
    std::vector<std::string> formulas;
    Json figures = Json::array();
    for (const derived::Figure& figure : answer.figures) {
        formulas.push_back(sheet->kind == derived::Kind::group ? figure_text(figure, sheet->kind)
                                                               : figure.formula);
        figures.push_back(
            {{"name", figure.name}, {"unit", figure.unit}, {"formula", figure.formula}});
    }
    Json item;
    item["query"] = answer.query;
    item["source"] = to_string(sheet->source);
    item["cpus"] = to_strings(answer.cpus);
    item["name"] = definition->name;
    item["kind"] = to_string(sheet->kind);
    item["description"] = definition->description;
    item["formula"] = join(formulas, "\n");
    item["figures"] = std::move(figures);
    item["events"] = Json::array();
    for (const derived::Counted& event : answer.events) {
        item["events"].push_back(counted_json(event));
    }
    item["command"] = answer.command.empty() ? Json() : Json(answer.command);
    item["location"] = to_string(Location{sheet->path, definition->line});
    item["findings"] = findings_to_json(lookup.defects);
    return item;
}

} // namespace

std::string render_derived(const DerivedLookup& lookup, const Style& style) {
    const derived::Answer& answer = lookup.answer;
    const auto& [sheet, definition] = answer.place;
    std::string text = fmt::format(
        "{} on {}{}\n", style.paint(Tone::strong, printable(describe(*sheet, definition->name))),
        describe(answer.cpus), definition->core_pmu == "cpu" ? "" : ", " + definition->core_pmu);
    text += derived_row("counts", definition->description);
    for (const derived::Figure& figure : answer.figures) {
        const bool is_group = sheet->kind == derived::Kind::group;
        text += derived_row(&figure == answer.figures.data() ? "formula" : "",
                            figure_text({figure.name, figure.unit,
                                         is_group ? condensed(figure.formula) : figure.formula},
                                        sheet->kind));
    }
    for (const derived::Counted& event : answer.events) {
        text += derived_row(&event == answer.events.data() ? "events" : "", event_text(event));
    }
    if (!answer.command.empty()) {
        text += fmt::format("  {:<10}{}\n", "perf", printable(answer.command));
        const auto left_out = std::ranges::count(answer.events, "", &derived::Counted::perf);
        if (left_out > 0) {
            text += derived_row(
                "", fmt::format("This command leaves out {} of the events above.", left_out));
        }
    }
    for (const Finding& defect : lookup.defects) {
        const std::string own_name = describe(*sheet, definition->name) + ": ";
        const std::size_t start = defect.message.starts_with(own_name) ? own_name.size() : 0;
        text += derived_row(to_string(defect.severity),
                            fmt::format("{} [{}]", defect.message.substr(start), defect.rule));
    }
    return text + derived_row("source", fmt::format("{} {}:{}", to_string(sheet->source),
                                                    sheet->name, definition->line));
}

std::string render_derived_list(const std::vector<derived::Place>& places, const Style& style) {
    constexpr std::size_t longest = 150;
    std::string text;
    for (const auto& [sheet, definition] : places) {
        const std::string_view description = definition->description;
        const std::size_t cut =
            description.size() <= longest ? description.size() : description.rfind(' ', longest);
        text +=
            fmt::format("{}  {}'s {}{}\n", style.paint(Tone::strong, printable(definition->name)),
                        source_info(sheet->source).title, to_string(sheet->kind),
                        definition->core_pmu == "cpu" ? "" : ", " + definition->core_pmu);
        if (!description.empty()) {
            text += wrap(printable(fmt::format("{}{}", description.substr(0, cut),
                                               cut < description.size() ? " ..." : "")),
                         "    ");
        }
    }
    return text;
}

std::string render_formula_coverage(const Database& database, const std::vector<CpuId>& cpus) {
    std::map<derived::Kind, std::set<std::pair<std::string_view, unsigned>>> lines;
    std::map<std::pair<Source, derived::Kind>, std::vector<CpuId>> without_events;
    for (const auto& [sheet, definition] : derived::definitions_for(database, cpus)) {
        lines[sheet->kind].emplace(sheet->path, definition->line);
        if (definition == &sheet->definitions.back() &&
            derived::own_tables(database, *sheet).empty() &&
            (sheet->kind != derived::Kind::preset || database.has(Source::libpfm))) {
            std::ranges::copy(sheet->cpus,
                              std::back_inserter(without_events[{sheet->source, sheet->kind}]));
        }
    }
    std::vector<std::string> counts;
    counts.reserve(lines.size());
    for (const auto& [kind, own] : lines) {
        counts.push_back(counted(own.size(), to_string(kind)));
    }
    std::string gap;
    for (auto& [sort, models] : without_events) {
        sort_unique(models);
        gap += fmt::format(
            " The event names in {}'s {}s were not checked on {}, because no event table of {} is "
            "loaded there.",
            source_info(sort.first).title, to_string(sort.second), describe(models),
            source_info(sort.first == Source::papi ? Source::libpfm : sort.first).title);
    }
    return counts.empty()
               ? ""
               : wrap(fmt::format("Formulas checked: {}.{}", derived::some_of(counts), gap));
}

std::string with_derived(const std::string& document, const std::vector<DerivedLookup>& lookups) {
    Json whole = Json::parse(document);
    whole["derived"] = Json::array();
    std::set<std::string> answered;
    for (const DerivedLookup& lookup : lookups) {
        whole["derived"].push_back(derived_json(lookup));
        answered.insert(lookup.answer.query);
    }
    std::erase_if(whole["unknown"].get_ref<Json::array_t&>(), [&](const Json& item) {
        return answered.contains(item.at("query").get<std::string>());
    });
    return dump_json(whole);
}

} // namespace evcheck
