#include "validator/table_diff.hpp"

#include "eventdb/hardware/target.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "validator/code.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace evcheck {
namespace {

/// By PMU and name.
using Items = std::map<std::pair<std::string, std::string>, TableItem>;

void add_values(std::vector<std::string>& settings, std::string_view label,
                const std::vector<std::uint64_t>& values) {
    for (const std::uint64_t value : values) {
        settings.push_back(std::string(label).append(" ").append(hex(value)));
    }
}

std::vector<std::string> settings_of(const Event& event) {
    std::vector<std::string> settings;
    const Code code = code_of(event);
    const Field always_shown = std::ranges::any_of(event.table->cpus, hardware::has_numbered_events)
                                   ? Field::event
                                   : Field::umask;
    for (const Field field : all_fields) {
        if (field <= always_shown || code[field] != 0) {
            settings.push_back(describe(field, code[field]));
        }
    }
    for (const FieldValue& other : event.encoding.others) {
        add_values(settings, other.name, {other.value});
    }
    add_values(settings, "second event", event.other_events);
    add_values(settings, "second umask", event.other_umasks);
    add_values(settings, "MSR", event.msr_indexes);
    if (event.counters.mask != 0) {
        const bool is_fixed = event.counters.kind == CounterKind::fixed;
        settings.push_back((is_fixed ? "fixed counter " : "counters ") +
                           describe_bits(event.counters.mask));
    }
    if (event.pebs >= Pebs::yes) {
        settings.emplace_back(event.pebs == Pebs::only ? "precise only" : "precise");
    }
    return settings;
}

Items items_of(const std::vector<const Table*>& tables) {
    Items items;
    for (const Table* table : tables) {
        for (const Event& event : table->events) {
            items.try_emplace(
                {event.pmu, to_upper(event.name)},
                TableItem{event.name, event.pmu, event.raw, event.location(), settings_of(event)});
        }
        for (const OffcoreTerm& term : table->offcore_terms) {
            const std::string name =
                (term.part == OffcorePart::request ? "request=" : "response=") + term.name;
            items.try_emplace({table->core_pmu, to_upper(name)},
                              TableItem{name,
                                        table->core_pmu,
                                        {0, term.value},
                                        {table->path, term.line},
                                        {describe(Field::extra, term.value)}});
        }
    }
    return items;
}

std::set<std::string_view> paths_of(const Database& database) {
    std::set<std::string_view> paths;
    for (const auto& table : database.tables()) {
        paths.insert(table->path);
    }
    return paths;
}

/// Without the tables that are only evidence on both sides, unless a version meets itself.
std::vector<const Table*> own_tables(const Database& database, const Database& other,
                                     const CpuId& cpu) {
    const std::set<std::string_view> other_paths = paths_of(other);
    const bool is_one_version = paths_of(database) == other_paths;
    std::vector<const Table*> tables = database.tables_for(cpu);
    std::erase_if(tables, [&](const Table* table) {
        return (source_info(table->source).is_built_in && !is_libpfm_source(*table)) ||
               (!is_one_version && other_paths.contains(table->path));
    });
    return tables;
}

void compare(const Items& before, const Items& after, const std::vector<CpuId>& cpus,
             TableDiff& diff) {
    std::multimap<std::pair<std::string, std::vector<std::string>>, const TableItem*> removed;
    for (const auto& [key, item] : before) {
        const auto now = after.find(key);
        if (now == after.end()) {
            removed.emplace(std::pair(item.pmu, item.settings), &item);
            continue;
        }
        ++diff.compared;
        if (now->second.settings != item.settings) {
            diff.changes.push_back({item, now->second, cpus});
        }
    }
    for (const auto& [key, item] : after) {
        if (before.contains(key)) {
            continue;
        }
        TableChange& change = diff.changes.emplace_back(TableChange{std::nullopt, item, cpus});
        if (const auto old = removed.find({item.pmu, item.settings}); old != removed.end()) {
            change.before = *old->second;
            removed.erase(old);
        }
    }
    for (const auto& [settings, item] : removed) {
        diff.changes.push_back({*item, std::nullopt, cpus});
    }
}

} // namespace

std::string_view TableChange::kind() const {
    if (!before || !after) {
        return before ? "removed" : "added";
    }
    return before->settings == after->settings ? "renamed" : "changed";
}

TableDiff diff_tables(const Database& before, const Database& after,
                      const std::vector<CpuId>& cpus) {
    std::set<CpuId> all(cpus.begin(), cpus.end());
    for (const Database* database : {&before, &after}) {
        const std::vector<CpuId> covered = cpus.empty() ? database->cpus() : cpus;
        all.insert(covered.begin(), covered.end());
    }
    std::map<std::array<std::vector<const Table*>, 2>, std::vector<CpuId>> alike;
    for (const CpuId& cpu : all) {
        alike[{own_tables(before, after, cpu), own_tables(after, before, cpu)}].push_back(cpu);
    }
    TableDiff diff;
    for (const auto& [tables, members] : alike) {
        compare(items_of(tables[0]), items_of(tables[1]), members, diff);
    }
    const auto order = [](const TableChange& change) {
        constexpr std::array<std::string_view, 4> kinds{"changed", "renamed", "removed", "added"};
        return std::tuple(std::ranges::find(kinds, change.kind()) - kinds.begin(), change.cpus,
                          (change.after ? change.after : change.before)->name);
    };
    std::ranges::stable_sort(diff.changes, {}, order);
    return diff;
}

} // namespace evcheck
