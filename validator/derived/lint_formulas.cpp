#include "validator/derived/lint_formulas.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/derived/answer.hpp"
#include "eventdb/hardware/target.hpp"
#include "validator/derived/inspection.hpp"

#include <array>
#include <set>

namespace evcheck::derived {
namespace {

void add_flaw(const Sheet& sheet, const Flaw& flaw, Faults& faults) {
    const bool is_ignored = flaw.kind == FlawKind::ignored;
    faults.push_back(
        {.rule = flaw.kind == FlawKind::undefined ? "undefined-variable" : "broken-formula",
         .severity = is_ignored ? Severity::warning : Severity::error,
         .sheet = &sheet,
         .name = flaw.definition,
         .subject = flaw.subject,
         .line = flaw.line,
         .text = flaw.cause,
         .fix = flaw.kind != FlawKind::undefined || !flaw.new_text.empty() ? ""
                : sheet.kind == Kind::group
                    ? "Use a counter of the EVENTSET, or add this one to it."
                    : "Define the variable, or remove it from the formula.",
         .old_text = flaw.old_text,
         .new_text = flaw.new_text});
}

/// The loaders give a model an empty sheet where its tool looks and finds nothing.
void add_missing(const Sheet& sheet, Faults& faults) {
    if (!sheet.is_from_whole_set || !sheet.definitions.empty() || !sheet.flaws.empty()) {
        return;
    }
    const bool is_group = sheet.kind == Kind::group;
    std::vector<std::string> ids;
    std::ranges::transform(sheet.cpus, std::back_inserter(ids),
                           [](const CpuId& cpu) { return describe(cpu); });
    const std::string& name = is_group ? sheet.name : sheet.library_table;
    faults.push_back(
        {.rule = "missing-definitions",
         .severity = is_group ? Severity::warning : Severity::note,
         .sheet = &sheet,
         .subject = name,
         .text = is_group ? fmt::format("LIKWID supports {}, but looks for its groups in the "
                                        "folder {}, which does not exist.",
                                        some_of(ids), name)
                          : fmt::format(
                                "PAPI has no presets for {}: no CPU line names libpfm4's table {}.",
                                describe(sheet.cpus), name),
         .fix = is_group ? "Add the folder, or make topology_setName() in src/topology.c point to "
                           "the folder of a model with the same events."
                         : ""});
}

void inspect(Binder& binder, const Place& place, Faults& faults) {
    std::vector<Analysed> figures;
    figures.reserve(place.definition->quantities.size());
    for (const Quantity& quantity : place.definition->quantities) {
        figures.push_back({&quantity, algebra_of(*place.definition, quantity)});
    }
    // These go by what the words in the names of x86's events mean.
    constexpr std::array by_words{check_counted_twice, check_incomplete_sum,
                                  check_name_contradiction, check_wrong_scale, check_flop_weight};
    const bool knows_words = !hardware::has_numbered_events(binder.cpu_of(*place.sheet));
    for (const FormulaRule& rule : formula_rules()) {
        if (!knows_words && std::ranges::count(by_words, rule.check) != 0) {
            continue;
        }
        // A definition that is not in force misleads nobody.
        if (rule.check != nullptr &&
            (place.definition->replaced_at == 0 || rule.check == check_redefinition)) {
            rule.check({binder, place, figures, rule.name, faults});
        }
    }
}

void add_to_finding(const Fault& fault, Finding& finding) {
    const Sheet& sheet = *fault.sheet;
    const Location location{sheet.path, fault.line};
    finding.evidence.push_back({.source = std::string(to_string(sheet.source)),
                                .text = fault.text,
                                .table = sheet.name,
                                .version = sheet.version,
                                .event = fault.name,
                                .location = location,
                                .is_faulty = true});
    if (!fault.old_text.empty() && fault.severity == Severity::error) {
        finding.edits.push_back({fault.name, location, fault.old_text, fault.new_text});
    }
}

/// " The same kind of fault is in lines 80 and 81, and in SRF/MEM_SP.txt."
std::string other_places(const std::vector<const Fault*>& faults) {
    const Fault& first = *faults.front();
    std::set<unsigned> lines;
    std::set<std::string> files;
    for (const Fault* fault : faults) {
        if (fault->sheet->path != first.sheet->path) {
            files.insert(fault->sheet->name);
        } else if (fault->line != first.line) {
            lines.insert(fault->line);
        }
    }
    std::vector<std::string> numbers;
    std::ranges::transform(lines, std::back_inserter(numbers),
                           [](unsigned line) { return std::to_string(line); });
    std::vector<std::string> parts;
    if (!lines.empty()) {
        parts.push_back(fmt::format("line{} {}", lines.size() == 1 ? "" : "s", some_of(numbers)));
        parts.back() += parts.back().ends_with(" more") ? " lines" : "";
    }
    if (!files.empty()) {
        parts.push_back(some_of({files.begin(), files.end()}));
    }
    return parts.empty()
               ? ""
               : fmt::format(" The same kind of fault is in {}.", join(parts, ", and in "));
}

std::string other_unknown_events(const std::vector<const Fault*>& faults) {
    std::set<std::string> names;
    for (const Fault* fault : faults) {
        if (fault->rule == "formula-event" && fault->subject != faults.front()->subject) {
            names.insert(fault->subject);
        }
    }
    return names.empty() ? ""
                         : fmt::format(" Also missing: {}.", some_of({names.begin(), names.end()}));
}

Finding finding_of(std::string id, const std::vector<const Fault*>& faults) {
    const Fault& first = *faults.front();
    Finding finding{.id = std::move(id),
                    .rule = std::string(first.rule),
                    .severity = first.severity,
                    .source = first.sheet->source,
                    .message = first.text,
                    .location = Location{first.sheet->path, first.line},
                    .fix = first.fix,
                    .aspect = Aspect::metric};
    // One of PAPI's lines serves many models.
    std::set<std::tuple<std::string_view, unsigned, std::string_view>> listed;
    std::set<const Sheet*> sheets;
    for (const Fault* fault : faults) {
        if (const Sheet* sheet = fault->sheet; sheets.insert(sheet).second) {
            finding.cpus.insert(finding.cpus.end(), sheet->cpus.begin(), sheet->cpus.end());
        }
        if (listed.emplace(fault->sheet->path, fault->line, fault->text).second) {
            add_to_finding(*fault, finding);
        }
    }
    sort_unique(finding.cpus);
    finding.evidence.insert(finding.evidence.end(), first.witnesses.begin(), first.witnesses.end());
    if (!first.name.empty()) {
        finding.events = {first.name};
        finding.message =
            first.text.starts_with(first.name + ' ') && first.sheet->kind != Kind::group
                ? describe(*first.sheet, first.text)
                : fmt::format("{}: {}", describe(*first.sheet, first.name), first.text);
    }
    finding.headline =
        finding.message.substr(0, std::min(finding.message.find(". "), finding.message.size() - 1));
    finding.message += other_places(faults) + other_unknown_events(faults);
    constexpr std::size_t longest_shown = 100;
    if (!first.new_text.empty() && first.new_text.size() <= longest_shown) {
        finding.fix = fmt::format("Write {}", first.new_text);
    } else if (finding.fix.empty() && !finding.edits.empty()) {
        finding.fix = "'evcheck fix' writes the corrected formula.";
    }
    return finding;
}

/// One finding for each rule and definition, shared by all files that have just the same faults.
std::vector<Finding> merge_faults(const Faults& faults) {
    using Key = std::tuple<std::string_view, const Sheet*, std::string_view, Severity>;
    std::map<Key, std::size_t> places;
    std::vector<std::vector<const Fault*>> groups;
    for (const Fault& fault : faults) {
        const auto [place, is_new] = places.try_emplace(
            {fault.rule, fault.sheet, fault.name, fault.severity}, groups.size());
        (is_new ? groups.emplace_back() : groups[place->second]).push_back(&fault);
    }
    std::map<std::string, std::vector<const Fault*>> by_id;
    for (const std::vector<const Fault*>& group : groups) {
        std::set<std::string> subjects;
        std::ranges::for_each(group, [&](const Fault* fault) { subjects.insert(fault->subject); });
        const Fault& first = *group.front();
        std::vector<const Fault*>& all = by_id[finding_id(
            first.rule, fmt::format("{}\n{}\n{}\n{}", to_string(first.sheet->source), first.name,
                                    to_string(first.severity),
                                    join({subjects.begin(), subjects.end()}, "\n")))];
        all.insert(all.end(), group.begin(), group.end());
    }
    std::vector<Finding> findings;
    findings.reserve(by_id.size());
    for (const auto& [id, all] : by_id) {
        findings.push_back(finding_of(id, all));
    }
    std::ranges::sort(findings, {}, [](const Finding& finding) {
        return std::tie(finding.severity, finding.location->file, finding.location->line,
                        finding.id);
    });
    return findings;
}

} // namespace

std::span<const FormulaRule> formula_rules() {
    static constexpr auto rules = std::to_array<FormulaRule>({
        {"broken-formula", "A group, preset or metric has a syntax error", check_circular_formula},
        {"undefined-variable", "A formula uses a counter or alias that is not defined"},
        {"formula-event", "A group, preset or metric names an unknown event", check_formula_event},
        {"refused-counter", "A group puts an event on a counter that cannot take it",
         check_refused_counter},
        {"counted-twice", "A sum adds the same count twice", check_counted_twice},
        {"incomplete-sum", "A sum leaves out counters that the group programs",
         check_incomplete_sum},
        {"name-contradiction", "The name of a metric contradicts its events",
         check_name_contradiction},
        {"wrong-scale", "A formula's factor does not fit its unit", check_wrong_scale},
        {"flop-weight", "An instruction is weighted with the wrong number of flops",
         check_flop_weight},
        {"redefinition", "A preset or metric is defined twice", check_redefinition},
        {"missing-definitions", "A supported model has no groups or presets"},
    });
    return rules;
}

FormulaLint::FormulaLint(const Database& database, const std::vector<CpuId>& cpus,
                         const std::function<bool(std::string_view rule)>& is_reported) {
    if (database.sheets().empty()) {
        return;
    }
    Binder binder(database);
    Faults faults;
    for (const auto& sheet : database.sheets()) {
        if (!cpus.empty() && std::ranges::find_first_of(sheet->cpus, cpus) == sheet->cpus.end()) {
            continue;
        }
        add_missing(*sheet, faults);
        for (const Flaw& flaw : sheet->flaws) {
            add_flaw(*sheet, flaw, faults);
        }
        for (const Definition& definition : sheet->definitions) {
            inspect(binder, {sheet.get(), &definition}, faults);
        }
    }
    std::erase_if(faults, [&](const Fault& fault) { return !is_reported(fault.rule); });
    findings_ = merge_faults(faults);
    uses_ = uses_of(binder, definitions_for(database, cpus));
}

void FormulaLint::add_to(std::vector<Finding>& findings) && {
    if (!uses_) {
        return;
    }
    std::ranges::move(findings_, std::back_inserter(findings));
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    add_reach(*uses_, findings);
}

} // namespace evcheck::derived
