#include "eventdb/derived/binder.hpp"

#include "eventdb/derived/event_spellings.hpp"
#include "eventdb/loaders/likwid_generator.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/spelling.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace evcheck::derived {
namespace {

std::vector<const Table*> tables_on(const Database& database, const Sheet& sheet,
                                    const CpuId& cpu) {
    std::vector<const Table*> tables = database.tables_for(cpu);
    std::erase_if(tables, [&](const Table* table) {
        return table->events.empty() ||
               (sheet.kind == Kind::preset
                    ? table->source != Source::libpfm || table->name != sheet.library_table
                    : table->source != sheet.source);
    });
    return tables;
}

/// PAPI knows only the presets above the line; perf knows the metrics of the same core type.
const Place* find_reference(const Binder::Scope& scope, const Place& user, const Input& input) {
    const auto found = user.sheet->dialect == Dialect::intel
                           ? scope.definitions.end()
                           : scope.definitions.find(to_lower(input.event));
    if (found == scope.definitions.end()) {
        return nullptr;
    }
    const Place* best = nullptr;
    for (const Place& other : found->second) {
        const bool is_visible =
            user.sheet->kind == Kind::preset
                ? other.sheet == user.sheet && other.definition->line < user.definition->line
                : other.definition->core_pmu == user.definition->core_pmu;
        if (is_visible && (other != user || scope.events.find(name_key(input.event)).empty())) {
            best = &other;
        }
    }
    return best;
}

} // namespace

EventIndex::EventIndex(const std::vector<const Table*>& tables, std::string Event::* name)
    : name_(name) {
    for (const Table* table : tables) {
        for (const Event& event : table->events) {
            slots_.push_back({std::hash<std::string_view>()(event.*name), &event});
        }
    }
    std::ranges::stable_sort(slots_, {}, &Slot::hash);
}

std::vector<const Event*> EventIndex::find(std::string_view name) const {
    std::vector<const Event*> found;
    for (const Slot& slot :
         std::ranges::equal_range(slots_, std::hash<std::string_view>()(name), {}, &Slot::hash)) {
        if (slot.event->*name_ == name) {
            found.push_back(slot.event);
        }
    }
    return found;
}

std::vector<const Table*> own_tables(const Database& database, const Sheet& sheet) {
    for (const CpuId& cpu : sheet.cpus) {
        if (std::vector<const Table*> tables = tables_on(database, sheet, cpu); !tables.empty()) {
            return tables;
        }
    }
    return {};
}

Binder::Scope& Binder::scope_of(const Sheet& sheet) {
    Scope*& known = by_sheet_[&sheet];
    if (known != nullptr) {
        return *known;
    }
    const auto [place, is_new] = scopes_.try_emplace({sheet.source, sheet.cpus});
    Scope& scope = *(known = &place->second);
    if (!is_new) {
        return scope;
    }
    scope.tables = own_tables(database_, sheet);
    const auto served = std::ranges::find_if(sheet.cpus, [&](const CpuId& cpu) {
        return scope.tables.empty() || scope.tables.front()->covers(cpu);
    });
    scope.cpu = served == sheet.cpus.end() ? CpuId{} : *served;
    scope.events = {scope.tables, sheet.kind == Kind::group ? &Event::name : &Event::key};
    for (const auto& other : database_.sheets()) {
        if (other->kind != Kind::group && other->source == sheet.source &&
            other->cpus == sheet.cpus) {
            for (const Definition& definition : other->definitions) {
                scope.definitions[to_lower(definition.name)].push_back({other.get(), &definition});
            }
        }
    }
    return scope;
}

const Bound& Binder::bind(const Place& place, const Input& input) {
    const std::vector<Input>& inputs = place.definition->inputs;
    std::vector<const Bound*>& all = by_input_[place.definition];
    all.resize(inputs.size());
    const Bound*& known = all.at(static_cast<std::size_t>(&input - inputs.data()));
    if (known == nullptr) {
        known = &look_up(place, input);
    }
    return *known;
}

const Bound& Binder::look_up(const Place& place, const Input& input) {
    static const Bound constant{.outcome = Outcome::outside};
    if (input.is_constant) {
        return constant;
    }
    Scope& scope = scope_of(*place.sheet);
    if (const Place* reference = find_reference(scope, place, input)) {
        return references_
            .try_emplace(*reference, Bound{.outcome = Outcome::reference, .reference = *reference})
            .first->second;
    }
    const std::string& core = place.definition->core_pmu;
    const std::string written = spelling_of(*place.sheet, input);
    const auto [answer, is_new] = scope.answers.try_emplace(core + ' ' + written);
    if (is_new) {
        answer->second = bind_spelling({database_, scope, *place.sheet, core}, written);
    }
    return answer->second;
}

std::string_view Binder::counter_limit(const Event& entry) {
    const auto [limits, is_new] = limits_.try_emplace(entry.table);
    if (std::error_code ignored;
        is_new && std::filesystem::is_regular_file(entry.table->path, ignored)) {
        const TextFile list = read_text_file(entry.table->path);
        unsigned number = 0;
        for (const std::string_view line : split(list.text, '\n')) {
            ++number;
            if (const auto built = loaders::generate_likwid_line(line);
                built.kind == loaders::GeneratedLine::Kind::event) {
                limits->second.emplace(number, built.list);
            }
        }
    }
    const auto next = limits->second.upper_bound(entry.line);
    return next == limits->second.begin() ? std::string_view() : std::prev(next)->second;
}

const loaders::CounterNames& Binder::counter_names(const Sheet& sheet) {
    Scope& scope = scope_of(sheet);
    if (!scope.counter_names) {
        scope.counter_names =
            scope.tables.empty()
                ? loaders::CounterNames{}
                : loaders::counters_of_likwid_list(scope.tables.front()->path, scope.cpu);
    }
    return *scope.counter_names;
}

std::span<const Place> Binder::namesakes(const Place& place) {
    const auto& definitions = scope_of(*place.sheet).definitions;
    const auto found = definitions.find(to_lower(place.definition->name));
    return found == definitions.end() ? std::span<const Place>() : found->second;
}

std::vector<Place> Binder::with_references(const Place& place) {
    std::vector<Place> places{place};
    std::set<Place> seen{place};
    for (std::size_t depth = 0, done = 0; depth < max_reference_depth; ++depth) {
        for (const std::size_t end = places.size(); done < end; ++done) {
            const Place next = places[done];
            for (const Input& input : next.definition->inputs) {
                const Bound& bound = bind(next, input);
                if (bound.outcome == Outcome::reference && seen.insert(bound.reference).second) {
                    places.push_back(bound.reference);
                }
            }
        }
    }
    return places;
}

std::string perf_spelling(const Bound& bound, const Database& database, const CpuId& cpu) {
    if (!bound.obstacle.empty()) {
        return "";
    }
    if (!bound.alias.empty() || !bound.raw) {
        return bound.alias;
    }
    return evcheck::perf_spelling(
        Match{{.pmu = bound.pmu, .raw = *bound.raw}, {cpu}, bound.modifiers}, database);
}

} // namespace evcheck::derived
