#include "fuzz/targets.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/decode.hpp"
#include "eventdb/derived/answer.hpp"
#include "eventdb/derived/readers.hpp"
#include "eventdb/libpfm/source_tree.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/likwid_checkout.hpp"
#include "eventdb/loaders/map_file.hpp"
#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/judge/judge.hpp"
#include "microbench/byte_size.hpp"
#include "results/derived_output.hpp"
#include "results/explanation.hpp"
#include "results/finding_text.hpp"
#include "results/report/bug_report.hpp"
#include "results/report/formats.hpp"
#include "results/result_file.hpp"
#include "results/result_text.hpp"
#include "results/script_explanation.hpp"
#include "validator/lint.hpp"

#include <sys/mman.h>

#include <array>

namespace evcheck::test {
namespace {

void expect(bool holds, const char* property) {
    if (!holds) {
        throw std::logic_error(property);
    }
}

const std::vector<CpuId>& cpus() {
    static const std::vector<CpuId> westmere_ex = select_cpus("westmere-ex");
    return westmere_ex;
}

const Database& library_tables() {
    static const Database database = load_database({.cpus = cpus()});
    return database;
}

void text(const std::string& input) {
    const std::string decoded = decode_text("input", input).text;
    expect(decode_text("input", decoded).text == decoded, "decoding twice changes nothing");
}

/// The rules run too: they see whatever a loader lets through.
void table(const std::string& input) {
    const LoadRequest request{
        .cpus = select_cpus("BDX"), .cpus_were_given = true, .all_cpus = true};
    Database database;
    for (auto& loaded :
         loaders::load_text({request, database, NameFilter({})}, decode_text("input", input), {})) {
        database.add(std::move(loaded));
    }
    for (const Finding& finding : lint(database).findings) {
        render_finding(finding);
    }
}

/// One C file with a PMU, its detection and its events.
void libpfm_source(const std::string& input) {
    const LoadRequest request{.all_cpus = true};
    Database database;
    const auto reader = [&](const std::string& path) {
        return path == "input" ? std::optional(decode_text(path, input)) : std::nullopt;
    };
    libpfm::SourceTree tree("lib", reader, {"input"});
    for (const auto& pmu : assign_pmus(request, libpfm::Reach::core_and_uncore, tree)) {
        database.add(load_table({request, database, NameFilter({})}, pmu, tree));
    }
    for (const Finding& finding : lint(database).findings) {
        render_finding(finding);
    }
}

/// The input is perfmon.c and a counter map at once.
void likwid_source(const std::string& input) {
    const auto reader = [&](const std::string& path) {
        return std::optional(
            decode_text(path, path.ends_with("topology.h") ? "#define P6 6\n" : input));
    };
    loaders::read_likwid_models("includes", cpus(), reader);
    loaders::read_likwid_counters("includes", "own_counter_map", reader);
}

/// The rules and a lookup of every definition run too.
void check_formulas(derived::Sheets sheets) {
    Database database;
    for (auto& sheet : sheets) {
        sheet->cpus = select_cpus("SKX");
        database.add_sheet(std::move(sheet));
    }
    for (const Finding& finding : lint(database).findings) {
        render_finding(finding);
    }
    derived::Binder binder(database);
    for (const derived::Place& place : derived::definitions_for(database, {})) {
        render_derived({derived::answer_for(binder, place, place.sheet->cpus, "")}, {});
    }
}

void likwid_group(const std::string& input) {
    check_formulas({std::make_shared<derived::Sheet>(
        derived::read_likwid_group(decode_text("input", input)))});
}

void presets(const std::string& input) {
    check_formulas(derived::read_papi_presets(decode_text("input", input), select_cpus("SKX")));
}

void metrics(const std::string& input) {
    check_formulas({std::make_shared<derived::Sheet>(
        derived::read_metrics(decode_text("input", input), "cpu"))});
}

void map(const std::string& input) {
    loaders::parse_map_file(decode_text("input", input), {});
}

void spec(const std::string& input) {
    for (const EventGroup& group : parse_event_list(input)) {
        for (const EventSpec& event : group.events) {
            for (const Selection& selection : resolve(library_tables(), cpus()[0], event)) {
                decode(library_tables(), cpus()[0], selection.pmu, selection.raw);
            }
        }
    }
}

commands::Explainer& explainer() {
    static commands::Explainer shared(library_tables(), cpus()[0], {},
                                      [] { return load_database({.cpus = select_cpus("BDX")}); });
    return shared;
}

void command(const std::string& input) {
    render_explanation(explainer().explain(commands::parse_perf_command({input})));
}

void script(const std::string& input) {
    const TextFile file = decode_text("input", input);
    render_script_explanation(
        commands::explain_script(explainer(), cpus()[0], {file.name, file.text}), {});
}

/// perf stat's output, and saved results.
void counts(const std::string& input) {
    static const std::vector<Recipe> recipes = load_recipes({});
    std::vector<Result> results = read_results(decode_text("input", input));
    for (Result& result : results) {
        if (result.trials.empty()) {
            judge_recording(result, {library_tables(), find_recipe(recipes, cpus()[0]), cpus()[0]});
        } else {
            judge_trials(result);
        }
        result_text(result, {}, true);
    }
    results_json_text(results, "judge");
}

void recipe(const std::string& input) {
    parse_recipes(decode_text("input", input));
}

/// Findings, baselines and results, into every report.
void document(const std::string& input) {
    const Descriptor file(::memfd_create("input", 0));
    expect(::write(file.get(), input.data(), input.size()) >= 0, "the input can be stored");
    const ReportInputs inputs = read_report_inputs({"/proc/self/fd/" + std::to_string(file.get())});
    if (!inputs.damaged.empty()) {
        throw FileError({"input"}, inputs.damaged[0].message);
    }
    const Matrix matrix = build_matrix(inputs);
    render_html(inputs, matrix);
    render_markdown(inputs, matrix);
    render_junit(inputs, matrix);
    render_sarif(inputs, matrix, "/");
    draft_bug_reports(inputs);
}

/// The one-line values of sysfs and of the command line.
void values(const std::string& input) {
    const auto field = parse_format_field("field", input);
    if (field) {
        RawConfig raw;
        field->insert(raw, field->max_value());
        expect(field->extract(raw) == field->max_value(), "a field gives back what was put in");
    }
    const auto cpu = parse_cpu_id(input);
    expect(!cpu || parse_cpu_id(to_string(*cpu)) == cpu, "a CPU id prints as it parses");
    const bool is_size = parse_size(input).has_value();
    if (!field && !parse_number_list(input) && !is_size) {
        select_cpus(input);
    }
}

} // namespace

bool FuzzTarget::accepts(const std::string& input) const {
    try {
        parse(input);
        return true;
    } catch (const FileError&) {
        return false;
    } catch (const UsageError&) {
        return false;
    }
}

std::span<const FuzzTarget> fuzz_targets() {
    // The table formats share an entry point, as they do in use; their seeds keep them apart.
    static constexpr auto targets = std::to_array<FuzzTarget>({{"text", text},
                                                               {"json_table", table},
                                                               {"xml_table", table},
                                                               {"likwid_table", table},
                                                               {"libpfm_source", libpfm_source},
                                                               {"likwid_source", likwid_source},
                                                               {"group", likwid_group},
                                                               {"presets", presets},
                                                               {"metrics", metrics},
                                                               {"map", map},
                                                               {"spec", spec},
                                                               {"command", command},
                                                               {"script", script},
                                                               {"perf_stat", counts},
                                                               {"result", counts},
                                                               {"recipe", recipe},
                                                               {"document", document},
                                                               {"values", values}});
    return targets;
}

} // namespace evcheck::test
