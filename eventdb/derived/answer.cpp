#include "eventdb/derived/answer.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::derived {
namespace {

/// By the input's place: "CAS_COUNT_RD[MBOX3C0]" where a group counts an event on several boxes.
std::vector<std::string> names_of_inputs(const Place& place) {
    const std::vector<Input>& inputs = place.definition->inputs;
    std::vector<std::string> names;
    std::map<std::string, std::size_t> uses;
    for (const Input& input : inputs) {
        ++uses[names.emplace_back(spelling_of(*place.sheet, input))];
    }
    for (std::size_t i = 0; i < names.size() && place.sheet->kind == Kind::group; ++i) {
        if (uses[names[i]] > 1) {
            names[i] += fmt::format("[{}]", inputs[i].counter());
        }
    }
    return names;
}

/// `budget` ends the writing out of metrics that refer to each other.
std::string write_out(const Place& place, const Quantity& quantity,
                      const std::vector<std::string>& names, Binder* binder, unsigned depth,
                      std::size_t& budget) {
    budget -= std::min(budget, quantity.formula.text.size());
    return quantity.formula.respelled([&](const Node& node) {
        if (!node.input) {
            return std::string(quantity.formula.token(node));
        }
        const Input& input = place.definition->inputs[*node.input];
        const Place other = binder == nullptr ? Place{} : binder->bind(place, input).reference;
        if (other.definition == nullptr || other.definition->quantities.empty() || budget == 0 ||
            depth == max_reference_depth) {
            return names[*node.input];
        }
        const Quantity& inner = other.definition->quantities.front();
        const std::string text =
            write_out(other, inner, names_of_inputs(other), binder, depth + 1, budget);
        return inner.formula.nodes.size() == 1 ? text : '(' + text + ')';
    });
}

std::string scaled_formula(const Place& place, const Quantity& quantity,
                           const std::vector<std::string>& names, Binder* binder) {
    std::size_t budget = max_formula_bytes;
    const std::string text = write_out(place, quantity, names, binder, 0, budget);
    return quantity.scale == 1 ? text : fmt::format("{} * ({})", quantity.scale, text);
}

std::vector<Counted> counted_by(Binder& binder, const Place& top) {
    std::vector<Counted> events;
    std::map<std::string, std::size_t> places;
    for (const Place& place : binder.with_references(top)) {
        for (const Input& input : place.definition->inputs) {
            const Bound& bound = binder.bind(place, input);
            if (input.is_constant || bound.outcome == Outcome::reference) {
                continue;
            }
            const auto [known, is_new] =
                places.try_emplace(spelling_of(*place.sheet, input), events.size());
            if (is_new) {
                // The formula itself asks whether the machine has the event.
                const bool may_be_absent = input.is_optional && !bound.raw;
                events.push_back({known->first,
                                  {},
                                  bound,
                                  may_be_absent ? ""
                                                : perf_spelling(bound, binder.database(),
                                                                binder.cpu_of(*top.sheet))});
            }
            if (place.sheet->kind == Kind::group) {
                events[known->second].counters.emplace_back(input.counter());
            }
        }
    }
    return events;
}

std::string counting_command(const std::vector<Counted>& events, const Database& database,
                             const CpuId& cpu) {
    std::vector<std::string> top_down;
    std::string slots;
    std::vector<std::string> others;
    bool is_system_wide = false;
    const auto has_slots = [&](const Bound& bound) {
        return bound.raw && is_core_pmu(bound.pmu) &&
               database.pmu(cpu, bound.pmu).alias("slots") != nullptr;
    };
    // Linux reads the shares of the slots only in a group that the slots lead.
    const auto is_share = [&](const Bound& bound) {
        return has_slots(bound) && contains(bound.alias, "topdown-");
    };
    const bool has_share = std::ranges::any_of(events, is_share, &Counted::bound);
    for (const Counted& event : events) {
        const Bound& bound = event.bound;
        constexpr RawConfig slots_code{0x400};
        std::vector<std::string>& list = is_share(bound) ? top_down : others;
        if (is_share(bound)) {
            slots = bound.pmu + "/slots/";
        }
        if (!event.perf.empty() && std::ranges::count(list, event.perf) == 0 &&
            (!has_share || bound.raw != slots_code)) {
            list.push_back(event.perf);
            is_system_wide = is_system_wide ||
                             (!bound.pmu.empty() && !is_core_pmu(bound.pmu) && bound.pmu != "msr");
        }
    }
    if (has_share) {
        others.insert(others.begin(), fmt::format("{{{},{}}}", slots, join(top_down, ",")));
    }
    return others.empty() ? ""
                          : fmt::format("perf stat {}-e {} -- sleep 1", is_system_wide ? "-a " : "",
                                        shell_quote(join(others, ",")));
}

} // namespace

std::vector<Place> definitions_for(const Database& database, const std::vector<CpuId>& cpus) {
    std::vector<Place> places;
    for (const auto& sheet : database.sheets()) {
        if (cpus.empty() ||
            std::ranges::any_of(cpus, [&](const CpuId& cpu) { return sheet->covers(cpu); })) {
            for (const Definition& definition : sheet->definitions) {
                if (definition.replaced_at == 0) {
                    places.push_back({sheet.get(), &definition});
                }
            }
        }
    }
    return places;
}

std::vector<Place> find_definitions(const Database& database, const std::vector<CpuId>& cpus,
                                    std::string_view name) {
    std::vector<Place> named;
    std::vector<Place> members;
    for (const Place& place : definitions_for(database, cpus)) {
        if (place.definition->answers_to(name)) {
            named.push_back(place);
        } else if (place.definition->belongs_to(name)) {
            members.push_back(place);
        }
    }
    return named.empty() ? members : named;
}

std::string in_event_names(const Place& place) {
    const std::vector<Quantity>& quantities = place.definition->quantities;
    return quantities.empty()
               ? ""
               : scaled_formula(place, quantities.front(), names_of_inputs(place), nullptr);
}

Answer answer_for(Binder& binder, const Place& place, const std::vector<CpuId>& cpus,
                  std::string query) {
    Answer answer{std::move(query), place, cpus};
    std::erase_if(answer.cpus, [&](const CpuId& cpu) { return !place.sheet->covers(cpu); });
    const std::vector<std::string> names = names_of_inputs(place);
    for (const Quantity& quantity : place.definition->quantities) {
        answer.figures.push_back(
            {quantity.name, quantity.unit, scaled_formula(place, quantity, names, &binder)});
    }
    answer.events = counted_by(binder, place);
    answer.command =
        counting_command(answer.events, binder.database(), binder.cpu_of(*place.sheet));
    return answer;
}

} // namespace evcheck::derived
