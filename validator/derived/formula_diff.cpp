#include "validator/derived/formula_diff.hpp"

#include "eventdb/derived/answer.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::derived {
namespace {

using DefinitionKey = std::tuple<Source, std::vector<CpuId>, std::string, std::string>;

/// Without the files that the other version has too.
std::map<DefinitionKey, TableItem> own_items(const Database& database, const Database& other,
                                             const std::vector<CpuId>& cpus) {
    std::set<std::string_view> shared;
    for (const auto& sheet : other.sheets()) {
        shared.insert(sheet->path);
    }
    std::map<DefinitionKey, TableItem> items;
    for (const Place& place : definitions_for(database, cpus)) {
        const auto& [sheet, definition] = place;
        if (shared.contains(sheet->path)) {
            continue;
        }
        TableItem& item =
            items[{sheet->source, sheet->cpus, definition->core_pmu, definition->name}];
        item = {.name = definition->name,
                .pmu = definition->core_pmu,
                .location = {sheet->path, definition->line}};
        const bool is_group = sheet->kind == Kind::group;
        for (const Input& input : is_group ? definition->inputs : std::span<const Input>()) {
            item.settings.push_back(fmt::format("{} {}", input.variable, input.event));
        }
        for (const Quantity& quantity : definition->quantities) {
            // To LIKWID a space in a formula matters.
            item.settings.push_back(fmt::format(
                "{}{} {}", is_group ? quantity.name : "formula",
                quantity.unit.empty() ? "" : " [" + quantity.unit + ']',
                is_group ? quantity.written : replace_all(in_event_names(place), " ", "")));
        }
        std::ranges::sort(item.settings);
    }
    return items;
}

} // namespace

void add_formula_changes(const Database& before, const Database& after,
                         const std::vector<CpuId>& cpus, TableDiff& diff) {
    std::map<DefinitionKey, TableItem> old_items = own_items(before, after, cpus);
    for (auto& [key, item] : own_items(after, before, cpus)) {
        auto old = old_items.extract(key);
        diff.compared += old ? 1U : 0U;
        if (!old || old.mapped().settings != item.settings) {
            diff.changes.push_back({old ? std::optional(std::move(old.mapped())) : std::nullopt,
                                    std::move(item), std::get<1>(key)});
        }
    }
    for (auto& [key, item] : old_items) {
        diff.changes.push_back({std::move(item), std::nullopt, std::get<1>(key)});
    }
    std::ranges::stable_sort(diff.changes, {}, [](const TableChange& change) {
        return !change.before ? 3 : !change.after ? 2 : change.kind() == "renamed" ? 1 : 0;
    });
}

} // namespace evcheck::derived
