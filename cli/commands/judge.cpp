#include "experiments/judge/judge.hpp"

#include "cli/console.hpp"
#include "cli/recorded_findings.hpp"
#include "cli/table_options.hpp"
#include "cli/verdicts.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/judge/recording.hpp"
#include "microbench/byte_size.hpp"
#include "results/finding_json.hpp"
#include "results/finding_text.hpp"
#include "results/result_file.hpp"
#include "results/result_stream.hpp"
#include "results/result_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace evcheck::cli {
namespace {

/// "[S0=]SIZE[..SIZE]".
ExpectedReads parse_expected_reads(std::string_view text) {
    const std::size_t equals = text.find('=');
    const std::string_view sizes = text.substr(equals + 1);
    const std::size_t dots = sizes.find("..");
    const auto low = parse_size(sizes.substr(0, dots));
    const auto high = dots == std::string_view::npos ? low : parse_size(sizes.substr(dots + 2));
    const auto socket = equals == std::string_view::npos
                            ? std::nullopt
                            : socket_of_scope(to_upper(trim(text.substr(0, equals))));
    if (!low || !high || *low > *high || (equals != std::string_view::npos && !socket)) {
        throw UsageError(fmt::format("--expect-reads takes a size, as in 132GiB, S0=135168MiB or "
                                     "S0=88GiB..132GiB, and not '{}'",
                                     printable(text)));
    }
    return {socket, {static_cast<double>(*low), static_cast<double>(*high)}};
}

void print_as_json(const std::vector<Result>& results,
                   const std::vector<std::vector<Finding>>& findings) {
    Json more = Json::object();
    for (const Finding& finding : findings | std::views::join) {
        more["findings"].push_back(finding_to_json(finding));
    }
    write_results_json(results, "judge", more, print);
}

class JudgeCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Judge a saved result, or judge and explain the output of perf stat";
    }

    std::string_view examples() const override {
        return "evcheck judge results/recordings/local-bit12.txt --cpu westmere-ex\n"
               "evcheck judge triad.csv --expect-reads S0=135168MiB\n"
               "perf stat -a -e uncore_imc/cas_count_read/ sleep 1 2>&1 | evcheck judge -\n"
               "evcheck judge evcheck-node7-20260301T120000Z.json";
    }

    void declare(Options& options) override {
        options.positional("FILE", files_,
                           "A result of 'evcheck run', or perf stat's text, CSV or JSON; - is "
                           "standard input");
        options.value("--expect-reads", "[Sn=]SIZE", expected_reads_,
                      "What the workload read from DRAM, on one socket or on all; LOW..HIGH is a "
                      "range; repeatable");
        options.flag("--whole-machine", whole_machine_,
                     "Assume that perf ran with -a and without -C, and that no row is missing");
        options.value("--recipe", "FILE", recipe_files_,
                      "Recipes to try before the built-in ones; repeatable");
        options.flag("--verbose", verbose_, "Show every check's figures, and all totals");
        tables_.declare(options);
    }

    ExitCode run() override {
        if (files_.empty() && ::isatty(STDIN_FILENO) != 0) {
            throw UsageError("name a file to judge, or pipe one in; see 'evcheck judge --help'");
        }
        std::vector<ExpectedReads> expected;
        expected.reserve(expected_reads_.size());
        for (const std::string& text : expected_reads_) {
            expected.push_back(parse_expected_reads(text));
        }

        recipes_ = load_recipes(recipe_files_);

        std::vector<Result> results;
        for (const std::string& file : files_.empty() ? std::vector<std::string>{"-"} : files_) {
            std::vector<Result> runs = read_results(read_text_file(file));
            judge_file(runs, expected);
            results.insert(results.end(), std::move_iterator(runs.begin()),
                           std::move_iterator(runs.end()));
        }
        std::vector<std::vector<Finding>> findings(results.size());
        std::ranges::transform(results, findings.begin(),
                               [this](Result& result) { return findings_about(result); });
        const bool has_error = std::ranges::any_of(findings, [](const std::vector<Finding>& some) {
            return std::ranges::count(some, Severity::error, &Finding::severity) != 0;
        });
        const ExitCode status = has_error ? ExitCode::failed : exit_code_of(results);
        if (tables_.json) {
            print_as_json(results, findings);
        } else {
            print_as_text(std::move(results), findings);
        }
        return status;
    }

private:
    std::vector<Finding> findings_about(Result& result) {
        if (!result.trials.empty()) {
            return {};
        }
        const CpuId cpu =
            result.identity.cpu ? canonical(*result.identity.cpu) : tables_.cpus().front();
        std::vector<Finding> findings =
            explainers_.try_emplace(cpu, database_of(cpu), cpu, request_for(cpu))
                .first->second.about(result);
        // The file may be from another CPU than this one, or than the first that a name covers.
        const bool is_certain =
            tables_.cpu && std::ranges::all_of(tables_.cpus(), [&](const CpuId& other) {
                return find_model(other) == find_model(cpu);
            });
        if (!is_certain && !findings.empty()) {
            for (Finding& finding : findings) {
                finding.severity = std::max(finding.severity, Severity::warning);
            }
            result.notes.push_back(fmt::format("These findings assume that the file is from {}. If "
                                               "it is not, name its CPU with --cpu.",
                                               describe(cpu)));
        }
        return findings;
    }

    void print_as_text(std::vector<Result> results,
                       const std::vector<std::vector<Finding>>& findings) const {
        for (std::size_t at = 0; at < results.size(); ++at) {
            Result& result = results[at];
            if (is_about_other_events(result)) {
                result.notes.push_back(
                    fmt::format("No verdict, as there is {}.", result.checks.front().reason));
                result.checks.clear();
            }
            print(result_text(result, output_style(), verbose_).append("\n"));
            for (Finding finding : findings[at]) {
                // The message has both.
                finding.cpus.clear();
                finding.events.clear();
                print(render_finding(finding, output_style()).append("\n"));
            }
        }
        print(summary_text(results));
    }

    void judge_file(std::vector<Result>& runs, const std::vector<ExpectedReads>& expected) {
        std::set<std::string> passing;
        std::vector<std::pair<Result*, std::vector<std::string>>>
            undecided; // with the reader's notes
        for (Result& run : runs) {
            if (!run.trials.empty()) {
                judge_saved_run(run);
                continue;
            }
            run.expected_reads = expected.empty() ? run.expected_reads : expected;
            run.is_whole_machine = run.is_whole_machine || whole_machine_;
            std::vector<std::string> notes = run.notes;
            judge_perf_output(run, false);
            if (std::ranges::count(run.checks, Verdict::pass, &Check::verdict) == 0) {
                undecided.emplace_back(&run, std::move(notes));
            } else if (runs.size() > 1) {
                passing.insert(likeness_of(run));
            }
        }
        for (auto& [run, notes] : undecided) {
            if (!passing.empty() && passing.contains(likeness_of(*run))) {
                run->notes = std::move(notes);
                judge_perf_output(*run, true);
            }
        }
    }

    void judge_saved_run(Result& result) const {
        if (!expected_reads_.empty()) {
            throw UsageError(fmt::format("--expect-reads is for perf's output; {} is a saved run, "
                                         "which already says what its workloads read",
                                         result.file));
        }
        judge_trials(result);
        const auto is_its_own = [&](const CpuId& cpu) {
            return find_model(cpu) == find_model(*result.identity.cpu);
        };
        if (tables_.cpu && result.identity.cpu &&
            std::ranges::none_of(tables_.cpus(), is_its_own)) {
            result.notes.emplace_back("--cpu does not apply: a saved run names its own CPU.");
        }
    }

    const Database& database_of(const CpuId& cpu) {
        if (!databases_.contains(cpu)) {
            databases_.emplace(cpu, load_tables(request_for(cpu)));
        }
        return databases_.at(cpu);
    }

    /// Naming the CPU keeps this machine's sysfs out of another machine's recording.
    LoadRequest request_for(const CpuId& cpu) const {
        TableOptions options = tables_;
        options.cpu = to_string(cpu);
        return options.request();
    }

    const RecordingJudge& judge_for(const CpuId& cpu, bool is_assumed) {
        const RecordingContext context{database_of(cpu), find_recipe(recipes_, cpu), cpu,
                                       is_assumed};
        return judges_.try_emplace({cpu, is_assumed}, context).first->second;
    }

    /// Of the models that a name such as wsm_dp covers, the events may fit only one.
    void judge_perf_output(Result& result, bool has_passing_twin) {
        const bool is_assumed = !tables_.cpu && !result.identity.cpu;
        std::vector<CpuId> cpus = !tables_.cpu && result.identity.cpu
                                      ? std::vector{canonical(*result.identity.cpu)}
                                      : tables_.cpus();
        const auto repeated = std::ranges::unique(cpus, {}, find_model);
        cpus.erase(repeated.begin(), repeated.end());
        const auto compares = [&](const CpuId& cpu) {
            Result reading = result;
            judge_for(cpu, is_assumed).judge(reading);
            const Check& first = reading.checks.front();
            return first.experiment == Experiment::offcore_uncore &&
                   first.verdict != Verdict::skipped;
        };
        std::vector<CpuId> fitting;
        if (cpus.size() > 1) {
            std::ranges::copy_if(cpus, std::back_inserter(fitting), compares);
        }
        if (fitting.size() > 1) {
            throw UsageError(
                fmt::format("{} can be read as the output of several models; give --cpu one of: {}",
                            result.file, describe(cpus)));
        }
        judge_for(fitting.empty() ? cpus.front() : fitting.front(), is_assumed)
            .judge(result, has_passing_twin);
    }

    std::vector<std::string> files_;
    std::vector<std::string> expected_reads_;
    std::vector<std::string> recipe_files_;
    bool whole_machine_ = false;
    bool verbose_ = false;
    TableOptions tables_;
    std::vector<Recipe> recipes_;
    std::map<CpuId, Database> databases_;
    std::map<std::pair<CpuId, bool>, RecordingJudge> judges_;
    std::map<CpuId, RecordedFindings> explainers_;
};

} // namespace

std::unique_ptr<Command> make_judge_command() {
    return std::make_unique<JudgeCommand>();
}

} // namespace evcheck::cli
