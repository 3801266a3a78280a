#include "eventdb/cpu_models.hpp"

#include "eventdb/cpu_ranges.hpp"
#include "eventdb/hardware/cpu_names.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

std::vector<CoreDesign> read_designs() {
    std::vector<CoreDesign> designs;
    for (const DataRow& row : hardware::all_facts("cores.txt")) {
        const auto line =
            row.choice<CoreLine>("line", {"core", "atom", "other", "amd", "arm", "power"});
        const auto count = [&](std::string_view column) {
            return static_cast<unsigned>(row.number(column));
        };
        const bool continues = !designs.empty() && designs.back().line == line;
        designs.push_back({row.text("name"), line, continues ? designs.back().generation + 1 : 0,
                           count("general"), count("without SMT"), count("fixed"),
                           count("precise")});
    }
    return designs;
}

const CoreDesign& design_named(std::string_view name) {
    const auto found = std::ranges::find(core_designs(), name, &CoreDesign::name);
    if (found == core_designs().end()) {
        throw std::logic_error(fmt::format("built-in data names an unknown CPU '{}'", name));
    }
    return *found;
}

std::vector<CpuModel> read_models() {
    std::vector<CpuModel> models;
    for (const DataRow& row : hardware::all_facts("models.txt")) {
        CpuModel model{.code = row.text("code"),
                       .names = row.list("names"),
                       .ranges = row.list("further members")};
        const Vendor vendor = hardware::vendor_in(row.text("vendor"));
        const hardware::Target& target = hardware::target_of({vendor});
        const auto designs = row.list("cores");
        for (std::size_t i = 0; i < designs.size(); ++i) {
            model.cores.push_back({designs.size() == 1 ? target.core_pmu : target.hybrid_pmus[i],
                                   &design_named(designs[i])});
        }
        for (const std::string_view id : row.list("ids")) {
            model.ids.push_back(first_of_range(vendor, id));
        }
        models.push_back(std::move(model));
    }
    return models;
}

bool is_member(const CpuModel& model, const CpuId& cpu) {
    if (model.ids.front().vendor != cpu.vendor) {
        return false;
    }
    // Without a stepping, a model that is split by stepping counts as its first part.
    const auto is_listed = [&](const CpuId& id) {
        return id.family == cpu.family && id.model == cpu.model && (!id.stepping || !cpu.stepping);
    };
    return std::ranges::any_of(model.ids, is_listed) ||
           std::ranges::any_of(model.ranges, [&](auto range) { return in_range(range, cpu); });
}

const CoreDesign* design_behind(const CpuModel* model, std::string_view pmu) {
    if (model == nullptr) {
        return nullptr;
    }
    const auto core = std::ranges::find(model->cores, pmu, &CoreType::pmu);
    if (core != model->cores.end()) {
        return core->design;
    }
    const CpuId& cpu = model->ids.front();
    return hardware::table_pmu(cpu, pmu) == hardware::target_of(cpu).core_pmu
               ? model->cores.front().design
               : nullptr;
}

bool same_name(std::string_view a, std::string_view b) {
    const auto letters = [](std::string_view name) {
        std::string kept = to_lower(name);
        std::erase_if(kept, [](char c) { return c == '-' || c == '_' || c == ' '; });
        return kept;
    };
    return !a.empty() && !b.empty() && to_lower(a[0]) == to_lower(b[0]) && letters(a) == letters(b);
}

std::vector<CpuId> cpus_of_id(const CpuId& id) {
    std::vector<CpuId> steppings;
    for (const CpuId& known : id.stepping ? std::vector<CpuId>{} : known_cpus()) {
        if (known.stepping && CpuId{known.vendor, known.family, known.model} == id) {
            steppings.push_back(known);
        }
    }
    return steppings.empty() ? std::vector{canonical(id)} : steppings;
}

bool selector_applies(std::string_view selector, const CpuId& cpu, const CpuModel* model,
                      const CoreDesign* design) {
    if (constexpr std::string_view unknown = "unknown-"; selector.starts_with(unknown)) {
        if (model != nullptr) {
            return false;
        }
        selector.remove_prefix(unknown.size());
    }
    if (selector == "any") {
        return true;
    }
    for (const auto& [vendor, word] : hardware::target_of(cpu).vendors) {
        if (word == selector && vendor == cpu.vendor) {
            return true;
        }
    }
    if (selector.front() == to_upper(selector.front())) {
        return model != nullptr && model->code == selector;
    }
    const std::size_t dots = selector.find("..");
    if (dots == std::string_view::npos || design == nullptr) {
        return design != nullptr && design->name == selector;
    }
    const CoreDesign& first = design_named(selector.substr(0, dots));
    const std::string_view last = selector.substr(dots + 2);
    return design->line == first.line && design >= &first &&
           (last.empty() ||
            (design <= &design_named(last) && design_named(last).line == first.line));
}

} // namespace

std::span<const CoreDesign> core_designs() {
    static const std::vector<CoreDesign> designs = read_designs();
    return designs;
}

std::span<const CpuModel> cpu_models() {
    static const std::vector<CpuModel> models = read_models();
    return models;
}

std::span<const CpuModel> cpu_models_like(const CpuId& cpu) {
    const auto is_alike = [&](const CpuModel& model) {
        return &hardware::target_of(model.ids.front()) == &hardware::target_of(cpu);
    };
    const auto first = std::ranges::find_if(cpu_models(), is_alike);
    return {first, std::find_if_not(first, cpu_models().end(), is_alike)};
}

const CpuModel* find_model(const CpuId& cpu) {
    // Every row of every data file asks, nearly always about the same CPU.
    thread_local std::optional<std::pair<CpuId, const CpuModel*>> last;
    if (!last || last->first != cpu) {
        const auto found = std::ranges::find_if(
            cpu_models(), [&](const CpuModel& model) { return is_member(model, cpu); });
        last = {cpu, found == cpu_models().end() ? nullptr : &*found};
    }
    return last->second;
}

const CoreDesign* find_core_design(const CpuId& cpu, std::string_view pmu) {
    return design_behind(find_model(cpu), pmu);
}

CpuId canonical(const CpuId& cpu) {
    const CpuModel* model = find_model(cpu);
    const bool keeps_stepping = model != nullptr && model->ids.front().stepping;
    return keeps_stepping ? cpu : CpuId{cpu.vendor, cpu.family, cpu.model};
}

std::vector<CpuId> select_cpus(std::string_view name) {
    name = trim(name);
    if (const auto id = parse_cpu_id(name)) {
        return cpus_of_id(*id);
    }
    std::vector<CpuId> cpus;
    for (const CpuModel& model : cpu_models()) {
        const auto matches = [&](std::string_view own) { return same_name(own, name); };
        if (matches(model.code) || std::ranges::any_of(model.names, matches)) {
            cpus.insert(cpus.end(), model.ids.begin(), model.ids.end());
        }
    }
    if (cpus.empty()) {
        cpus = libpfm::cpus_of_table(name);
    }
    if (cpus.empty()) {
        if (const std::string usual = hardware::usual_cpu_name(name); !usual.empty()) {
            return select_cpus(usual);
        }
        if (const std::string hint = hardware::number_base_hint(name); !hint.empty()) {
            throw UsageError(fmt::format("unknown CPU '{}': {}", name, hint));
        }
        std::vector<std::string> names;
        for (const CpuModel& model : cpu_models()) {
            names.insert(names.end(), model.names.begin(), model.names.end());
            names.emplace_back(model.code);
        }
        const auto nearest = nearest_names(name, names, 3);
        throw UsageError(
            fmt::format("unknown CPU '{}'{}; 'evcheck cpus' lists the names", name,
                        nearest.empty() ? "" : " (nearest: " + join(nearest, ", ") + ")"));
    }
    sort_unique(cpus);
    return cpus;
}

std::string describe(const CpuId& cpu) {
    const CpuModel* model = find_model(cpu);
    return model == nullptr ? to_string(cpu)
                            : fmt::format("{} ({})", model->name(), to_string(cpu));
}

std::string describe(const std::vector<CpuId>& cpus) {
    // Sorted by the models' own order, which is by age.
    std::vector<std::pair<const CpuModel*, std::string>> named;
    for (const CpuId& cpu : cpus) {
        const CpuModel* model = find_model(cpu);
        named.emplace_back(model == nullptr ? cpu_models().data() + cpu_models().size() : model,
                           model == nullptr ? to_string(cpu) : std::string(model->name()));
    }
    std::ranges::sort(named);
    std::vector<std::string> names;
    for (auto& [model, name] : named) {
        if (names.empty() || names.back() != name) {
            names.push_back(std::move(name));
        }
    }
    return join(names, ", ");
}

bool applies_to(std::string_view selectors, const CpuId& cpu, std::string_view pmu) {
    const CpuModel* model = find_model(cpu);
    const CoreDesign* design = design_behind(model, pmu);
    return std::ranges::any_of(words(selectors, " "), [&](std::string_view selector) {
        return selector_applies(selector, cpu, model, design);
    });
}

} // namespace evcheck
