#include "experiments/judge/judge.hpp"

#include "cli/table_options.hpp"
#include "cli/verdicts.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "microbench/byte_size.hpp"
#include "results/result_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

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

class JudgeCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Give verdicts on a saved result or on the output of perf stat";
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
        options.value("--recipe", "FILE", recipe_files_,
                      "Recipes that go before the built-in ones; repeatable");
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

        const std::vector<Recipe> recipes = load_recipes(recipe_files_);

        std::vector<Result> results;
        for (const std::string& file : files_.empty() ? std::vector<std::string>{"-"} : files_) {
            for (Result& result : read_results(read_text_file(file))) {
                if (result.trials.empty()) {
                    result.expected_reads = expected.empty() ? result.expected_reads : expected;
                    result = judged_perf_output(result, recipes);
                } else {
                    judge_saved_run(result);
                }
                results.push_back(std::move(result));
            }
        }
        return print_verdicts(results, "judge", {tables_.json, verbose_});
    }

private:
    void judge_saved_run(Result& result) const {
        if (!expected_reads_.empty()) {
            throw UsageError(fmt::format("--expect-reads is for perf's output; {} is a saved run, "
                                         "which knows its own traffic",
                                         result.file));
        }
        judge_run(result);
        const auto is_its_own = [&](const CpuId& cpu) {
            return find_model(cpu) == find_model(*result.identity.cpu);
        };
        if (tables_.cpu && result.identity.cpu &&
            std::ranges::none_of(tables_.cpus(), is_its_own)) {
            result.notes.emplace_back("--cpu does not apply: a saved run names its own CPU.");
        }
    }

    Result judged_as(Result result, const CpuId& cpu, const std::vector<Recipe>& recipes) {
        if (!databases_.contains(cpu)) {
            TableOptions options = tables_;
            // Naming the CPU keeps this machine's sysfs out of another machine's recording.
            options.cpu = to_string(cpu);
            databases_.emplace(cpu, load_tables(options.request()));
        }
        const bool assumed = !tables_.cpu && !result.identity.cpu;
        judge_recording(result, {databases_.at(cpu), find_recipe(recipes, cpu), cpu, assumed});
        return result;
    }

    /// Of the models that a name such as wsm_dp covers, the events may fit only one.
    Result judged_perf_output(const Result& result, const std::vector<Recipe>& recipes) {
        std::vector<CpuId> cpus = !tables_.cpu && result.identity.cpu
                                      ? std::vector{canonical(*result.identity.cpu)}
                                      : tables_.cpus();
        const auto repeated = std::ranges::unique(cpus, {}, find_model);
        cpus.erase(repeated.begin(), repeated.end());
        std::vector<Result> readings;
        readings.reserve(cpus.size());
        for (const CpuId& cpu : cpus) {
            readings.push_back(judged_as(result, cpu, recipes));
        }
        const auto compares = [](const Result& reading) {
            const Check& first = reading.checks.front();
            return first.experiment == Experiment::offcore_uncore &&
                   first.verdict != Verdict::skipped;
        };
        if (std::ranges::count_if(readings, compares) > 1) {
            throw UsageError(
                fmt::format("{} can be read as the output of several models; give --cpu one of: {}",
                            result.file, describe(cpus)));
        }
        const auto fitting = std::ranges::find_if(readings, compares);
        return fitting != readings.end() ? *fitting : readings.front();
    }

    std::vector<std::string> files_;
    std::vector<std::string> expected_reads_;
    std::vector<std::string> recipe_files_;
    bool verbose_ = false;
    TableOptions tables_;
    std::map<CpuId, Database> databases_;
};

} // namespace

std::unique_ptr<Command> make_judge_command() {
    return std::make_unique<JudgeCommand>();
}

} // namespace evcheck::cli
