// PAPI's papi_events.csv, as papi_load_derived_events in src/papi_preset.c reads it.
#include "eventdb/cpu_models.hpp"
#include "eventdb/derived/preset_meanings.hpp"
#include "eventdb/derived/readers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

namespace evcheck::derived {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t most_preset_events = 12;

bool opens_preset(std::string_view word) {
    return equals_ignoring_case(word, "PRESET") || equals_ignoring_case(word, "EVENT");
}

bool opens_remark(std::string_view word) {
    const std::string upper = to_upper(word);
    return upper == "NOTE" || upper == "SDESC" || upper == "LDESC";
}

/// Empty cells vanish, but one of blanks ends the list.
Cells preset_cells(std::string_view line) {
    Cells cells = words(line, ",");
    std::ranges::transform(cells, cells.begin(), [](std::string_view cell) { return trim(cell); });
    cells.erase(std::ranges::find(cells, ""), cells.end());
    return cells;
}

std::string chain(std::size_t first, std::size_t count, std::string_view sign) {
    std::vector<std::string> names;
    for (std::size_t i = first; i < count; ++i) {
        names.push_back(fmt::format("N{}", i));
    }
    return join(names, sign);
}

/// The formula that a type stands for. Throws FormulaError for an unknown type.
std::string formula_of_type(const std::string& type, std::size_t events) {
    if (type == "NOT_DERIVED" || type == "DERIVED_CMPD") {
        return "N0";
    }
    if (type == "DERIVED_ADD" || type == "DERIVED_SUB") {
        return chain(0, events, type == "DERIVED_ADD" ? " + " : " - ");
    }
    if (type == "DERIVED_PS") {
        return "N1*highest_clock_hz/N0";
    }
    if (type == "DERIVED_ADD_PS") {
        return fmt::format("({})*highest_clock_hz/N0",
                           chain(1, std::max<std::size_t>(events, 2), " + "));
    }
    throw FormulaError(fmt::format("{} is not one of PAPI's types, such as DERIVED_ADD", type));
}

struct PresetLine {
    Definition definition;
    std::vector<Flaw> flaws;

    void report(FlawKind kind, std::string cause) {
        flaws.push_back(
            {kind, definition.name, definition.section, definition.line, std::move(cause)});
    }
};

void link_preset(PresetLine& preset, Formula& formula, const std::string& type) {
    const std::vector<Input>& inputs = preset.definition.inputs;
    for (Node& node : formula.nodes) {
        const std::string_view name = formula.token(node);
        if (node.op != Op::name || name == "#" || name == "highest_clock_hz") {
            continue;
        }
        const auto input = std::ranges::find(inputs, name, &Input::variable);
        if (input == inputs.end()) {
            preset.report(FlawKind::undefined,
                          fmt::format("The formula uses {}, but the line lists only {}, and the "
                                      "first is N0.",
                                      name, counted(inputs.size(), "event")));
            return;
        }
        node.input = static_cast<std::uint32_t>(input - inputs.begin());
    }
    if (type == "NOT_DERIVED" && inputs.size() > 1) {
        preset.report(
            FlawKind::ignored,
            fmt::format("The type is NOT_DERIVED, so PAPI reports only the first of the {}.",
                        counted(inputs.size(), "event")));
    }
}

PresetLine read_preset(const Cells& cells, unsigned line, std::string_view section) {
    PresetLine preset{{.name = std::string(cells.size() > 1 ? cells[1] : cells[0]),
                       .section = std::string(section),
                       .line = line}};
    Definition& definition = preset.definition;
    const std::string type = cells.size() > 2 ? to_upper(cells[2]) : "";
    const bool has_formula = type == "DERIVED_POSTFIX" || type == "DERIVED_INFIX";
    std::size_t at = has_formula ? 4 : 3;
    for (; at < cells.size() && !opens_remark(cells[at]) &&
           definition.inputs.size() < most_preset_events;
         ++at) {
        definition.inputs.push_back(
            {fmt::format("N{}", definition.inputs.size()), std::string(cells[at]), line});
    }
    definition.description = preset_meaning(definition.name);
    if (at < cells.size() && !opens_remark(cells[at])) {
        preset.report(FlawKind::ignored, fmt::format("PAPI reads only {} events, so it ignores {}.",
                                                     most_preset_events, cells[at]));
    } else if (at + 1 < cells.size()) {
        definition.description +=
            (definition.description.empty() ? "" : ". ") + replace_all(cells[at + 1], "\"", "");
    }
    try {
        if (definition.inputs.empty()) {
            throw FormulaError("it needs a name, a type and an event");
        }
        Formula formula =
            type == "DERIVED_POSTFIX" ? parse_postfix(cells[3])
            : has_formula
                ? parse_formula(cells[3], Dialect::papi)
                : parse_formula(formula_of_type(type, definition.inputs.size()), Dialect::intel);
        link_preset(preset, formula, type);
        definition.quantities.push_back({.name = definition.name,
                                         .formula = std::move(formula),
                                         .line = line,
                                         .written = std::string(has_formula ? cells[3] : "")});
    } catch (const FormulaError& error) {
        preset.report(FlawKind::syntax,
                      fmt::format("The definition cannot be read: {}.", error.what()));
    }
    return preset;
}

/// What is being gathered for one of libpfm4's tables.
struct Label {
    std::shared_ptr<Sheet> sheet;
    std::string core_pmu;
    std::map<std::string, std::size_t> latest; // by lower-case name
    unsigned stopped_at = 0;
    bool was_seen = false;

    void add(PresetLine preset) {
        Definition& definition = preset.definition;
        if (stopped_at != 0) {
            preset.flaws.clear();
            preset.report(
                FlawKind::ignored,
                fmt::format("PAPI never reads this line: it stops at line {}, which starts "
                            "with neither CPU nor PRESET.",
                            stopped_at));
        } else {
            const auto [known, is_new] = latest.try_emplace(to_lower(definition.name));
            if (!is_new) {
                sheet->definitions[known->second].replaced_at = definition.line;
            }
            known->second = sheet->definitions.size();
            definition.core_pmu = core_pmu;
            sheet->definitions.push_back(std::move(definition));
        }
        std::ranges::move(preset.flaws, std::back_inserter(sheet->flaws));
    }
};

/// PAPI brings a libpfm4 of its own, so the installed library does not decide.
libpfm::Assignment table_in_papi(const CpuId& cpu) {
    for (libpfm::Assignment& each :
         libpfm::assigned_tables(cpu, [](std::string_view) { return true; })) {
        if (!each.core_pmu.empty()) {
            return std::move(each);
        }
    }
    // libpfm4 names a new table after its model's code, where the maker gives models one.
    const CpuModel* model = hardware::has_numbered_events(cpu) ? nullptr : find_model(cpu);
    const std::string code = model == nullptr ? "" : to_lower(model->code);
    return {libpfm::is_mapped(code) ? "" : code, "cpu"};
}

std::map<std::string, Label> labels_of(const std::vector<CpuId>& cpus, const TextFile& file) {
    std::map<std::string, Label> labels;
    for (const CpuId& cpu : cpus) {
        const libpfm::Assignment assigned = table_in_papi(cpu);
        if (assigned.table.empty()) {
            continue;
        }
        Label& label = labels[assigned.table];
        if (!label.sheet) {
            label.core_pmu = assigned.core_pmu;
            label.sheet =
                std::make_shared<Sheet>(Sheet{.source = Source::papi,
                                              .kind = Kind::preset,
                                              .dialect = Dialect::papi,
                                              .name = std::filesystem::path(file.name).filename(),
                                              .path = file.name,
                                              .library_table = assigned.table});
        }
        label.sheet->cpus.push_back(cpu);
    }
    return labels;
}

/// A line's first word, however a spreadsheet has separated and quoted the cells.
std::string_view first_cell(std::string_view line) {
    line = trim(line);
    line.remove_prefix(line.starts_with('"') ? 1 : 0);
    const std::size_t end = line.find_first_of(",;\t\"");
    return end == std::string_view::npos ? "" : trim(line.substr(0, end));
}

/// PAPI would read nothing of such a file, and say nothing.
void refuse_spreadsheet_form(std::string_view line, const Location& where) {
    if (equals_ignoring_case(first_cell(line), "CPU")) {
        throw FileError(where,
                        fmt::format("the cells are {}, which PAPI cannot read; save the presets "
                                    "with commas and without quotes",
                                    trim(line).starts_with('"') ? "in quotes"
                                    : contains(line, ";")       ? "separated by semicolons"
                                                                : "separated by tabs"));
    }
}

} // namespace

bool looks_like_presets(std::string_view text) {
    constexpr std::size_t far_enough = 16 << 10;
    bool has_cpu = false;
    for (const std::string_view line : words(text.substr(0, far_enough), "\n")) {
        const std::string_view first = first_cell(line);
        if (first == "PRESET" || (has_cpu && opens_preset(first))) {
            return true;
        }
        has_cpu = has_cpu || equals_ignoring_case(first, "CPU");
    }
    return false;
}

Sheets read_papi_presets(const TextFile& file, const std::vector<CpuId>& cpus) {
    std::map<std::string, Label> labels = labels_of(cpus, file);
    std::vector<Label*> active;
    std::string_view section;
    bool follows_preset = true;
    std::string_view text = file.text;
    for (unsigned number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        check_entry_count(number, {file.name, number});
        const Cells cells = preset_cells(line);
        if (cells.empty() || cells[0].starts_with('#')) {
            continue;
        }
        if (equals_ignoring_case(cells[0], "CPU")) {
            const std::string_view name = cells.size() > 1 ? cells[1] : "";
            if (std::exchange(follows_preset, false)) {
                active.clear();
                section = name;
            }
            // A third cell confines the block to a type of PMU that only PAPI's build knows.
            const auto label = labels.find(to_lower(name));
            if (label != labels.end() && cells.size() == 2 &&
                std::ranges::count(active, &label->second) == 0) {
                active.push_back(&label->second);
                label->second.was_seen = true;
            }
        } else if (opens_preset(cells[0])) {
            follows_preset = true;
            const PresetLine preset =
                active.empty() ? PresetLine{} : read_preset(cells, number, section);
            std::ranges::for_each(active, [&](Label* label) { label->add(preset); });
        } else {
            refuse_spreadsheet_form(line, {file.name, number});
            // "cuda,GH100" opens a block that papi_load_derived_events_component reads.
            if (cells.size() == 2) {
                active.clear();
            }
            for (auto& [name, label] : labels) {
                label.stopped_at =
                    label.was_seen && label.stopped_at == 0 ? number : label.stopped_at;
            }
        }
    }
    Sheets sheets;
    for (auto& [name, label] : labels) {
        if (label.was_seen || libpfm::is_mapped(name)) {
            sheets.push_back(std::move(label.sheet));
        }
    }
    return sheets;
}

} // namespace evcheck::derived
