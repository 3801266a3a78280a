#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "cli/table_options.hpp"
#include "cli/verdicts.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/identity.hpp"
#include "experiments/judge/judge.hpp"
#include "experiments/measure.hpp"
#include "experiments/plan/disputes.hpp"
#include "microbench/byte_size.hpp"
#include "results/plan_output.hpp"
#include "results/result_file.hpp"
#include "validator/lint.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <utility>

namespace evcheck::cli {
namespace {

constexpr unsigned most_repeats = 1000;
/// A longer run measures for so many times as long as a save took, before it saves again.
constexpr std::size_t most_trials_to_save_each = 100;
constexpr int work_between_saves = 10;
constexpr std::string_view experiment_names =
    "page-faults, breakpoint, placement, socket-counting, offcore-uncore, bit-sweep, core-events";

volatile std::sig_atomic_t stop_requested = 0;

/// The first signal ends the run after the current window; a second one ends the program.
void stop_on_signals() {
    struct sigaction action{};
    action.sa_handler = [](int) { stop_requested = 1; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction before{};
        // Under nohup a hangup stays ignored.
        if (::sigaction(signal, nullptr, &before) == 0 &&
            (signal != SIGHUP || before.sa_handler != SIG_IGN)) {
            ::sigaction(signal, &action, nullptr);
        }
    }
}

/// Each box on each socket takes a descriptor.
void raise_descriptor_limit() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

std::vector<unsigned> cpu_ids(const Topology& topology) {
    std::vector<unsigned> ids(topology.cpus.size());
    std::ranges::transform(topology.cpus, ids.begin(), &LogicalCpu::id);
    return ids;
}

class RunCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Measure this machine's events against workloads of known cost";
    }

    std::string_view examples() const override {
        return "sudo evcheck run --out results/\n"
               "evcheck run --only core-events\n"
               "sudo evcheck run --disputed --out results/\n"
               "evcheck run --event MEM_INST_RETIRED.ALL_LOADS\n"
               "evcheck run --plan --cpu westmere-ex";
    }

    void declare(Options& options) override {
        options.flag("--plan", plan_only_, "Only show the counters; open nothing");
        options.value("--out", "DIR", out_, "Where the result goes (default: the current folder)");
        options.value("--only", "LIST", only_,
                      fmt::format("These experiments, comma-separated: {}", experiment_names));
        options.flag("--disputed", disputed_,
                     "Measure the events that this CPU's tables encode differently");
        options.value("--event", "SPEC", events_,
                      "Show how each table's encoding of this event responds to each workload; "
                      "repeatable");
        options.value("--recipe", "FILE", recipe_files_,
                      "Recipes to try before the built-in ones; repeatable");
        options.value("--size", "BYTES", size_,
                      "All arrays together (default: four times the caches, at least 512 MiB)");
        options.value("--repeats", "N", repeats_,
                      "How often to repeat each measurement (default: up to 5)");
        options.flag("--verbose", verbose_, "Show every check's figures");
        tables_.declare(options);
    }

    ExitCode run() override {
        const PlanOptions options = plan_options();
        const std::vector<Recipe> recipes = load_recipes(recipe_files_);
        const Machine machine =
            plan_only_ && (tables_.cpu || tables_.sysfs) ? other_machine() : this_machine();
        const Database database = load_tables(table_request());
        Plan plan;
        try {
            const Recipe* recipe = find_recipe(recipes, machine.cpu);
            plan = disputed_
                       ? make_disputed_plan(machine, database, recipe, options, disputed_names())
                       : make_plan(machine, database, recipe, options);
        } catch (const UnknownEvent& error) {
            print_message(error.what());
            return ExitCode::failed;
        }
        if (!plan_only_) {
            return measure_and_judge(std::move(plan));
        }
        if (tables_.cpu && !tables_.sysfs) {
            plan.notes.emplace_back("Without --sysfs this assumes two sockets of one CPU each and "
                                    "one uncore PMU of each kind. The PMUs' type numbers are "
                                    "unknown.");
        }
        print(tables_.json ? plan_json_text(plan) : plan_text(plan, output_style()));
        return ExitCode::done;
    }

private:
    PlanOptions plan_options() const {
        PlanOptions options{{}, events_, size_ ? parse_size(*size_) : std::nullopt, repeats_};
        if (size_ && options.array_bytes.value_or(0) == 0) {
            throw UsageError(
                fmt::format("--size takes a size such as 2GiB, and not '{}'", printable(*size_)));
        }
        if (repeats_ && (*repeats_ < 2 || *repeats_ > most_repeats)) {
            throw UsageError(fmt::format("--repeats takes 2 to {}: a confidence interval needs two",
                                         most_repeats));
        }
        for (const std::string& list : only_) {
            for (const std::string_view name : split(list, ',')) {
                const auto experiment = parse_experiment(replace_all(to_lower(name), "_", "-"));
                if (!experiment || !contains(experiment_names, to_string(*experiment))) {
                    throw UsageError(fmt::format("unknown experiment '{}'; choose from {}",
                                                 printable(name), experiment_names));
                }
                options.experiments.push_back(*experiment);
            }
        }
        return options;
    }

    LoadRequest table_request() const {
        TableOptions options = tables_;
        if (!plan_only_) {
            options.cpu.reset(); // it is this machine's, so libpfm4's own detection decides
        }
        LoadRequest request = options.request();
        request.cpus_were_given = tables_.cpu.has_value();
        return request;
    }

    /// As `evcheck lint --cpu` finds them, with every CPU's tables as evidence.
    std::vector<std::string> disputed_names() const {
        LoadRequest request = table_request();
        request.all_cpus = true;
        std::vector<std::string> names;
        for (const Finding& finding : lint(load_database(request), request.cpus).findings) {
            if (finding.aspect == Aspect::encoding && finding.severity != Severity::note) {
                names.insert(names.end(), finding.events.begin(), finding.events.end());
            }
        }
        return names;
    }

    Machine other_machine() const {
        const CpuId cpu = tables_.one_cpu();
        if (!tables_.sysfs) {
            return typical_machine(cpu);
        }
        return {cpu, read_sysfs_pmus(*tables_.sysfs), sysfs_topology(*tables_.sysfs)};
    }

    /// Another machine's encodings or type numbers would count something else here.
    Machine this_machine() const {
        const CpuId host = host_cpu();
        const auto is_host = [&host](const CpuId& cpu) {
            return canonical(cpu) == canonical(host) ||
                   (find_model(cpu) != nullptr && find_model(cpu) == find_model(host));
        };
        if (std::ranges::none_of(tables_.cpus(), is_host)) {
            throw UsageError(
                fmt::format("this machine is {}; for another CPU add --plan", describe(host)));
        }
        Machine machine{host, {}, discover_topology(), PerfEvents().conditions()};
        if (tables_.sysfs && cpu_ids(sysfs_topology(*tables_.sysfs)) != cpu_ids(machine.topology)) {
            throw UsageError(
                fmt::format("{} describes another machine; add --plan", *tables_.sysfs));
        }
        // A sandbox may have no such folder, and still count software events.
        if (tables_.sysfs || read_kernel_value("/sys/bus/event_source/devices/software/type")) {
            machine.pmus = read_sysfs_pmus(tables_.sysfs.value_or("/sys"));
        }
        return machine;
    }

    ExitCode measure_and_judge(Plan plan) const {
        stamp(plan.identity);
        raise_descriptor_limit();
        stop_on_signals();
        // Saved first, so that an unwritable folder shows before the minutes of measuring.
        Result placeholder = unmeasured_result(plan);
        judge_trials(placeholder);
        uninterrupted([&] { save_new_result(placeholder, out_.value_or("")); });
        const auto judge_and_save = [&placeholder](Result& result) {
            result.file = placeholder.file;
            judge_trials(result);
            uninterrupted([&] { save_result(result); });
        };
        bool warned = false;
        using Clock = std::chrono::steady_clock;
        Clock::time_point next_save;
        const auto checkpoint = [&](const Result& so_far) {
            const Clock::time_point start = Clock::now();
            if (so_far.trials.size() > most_trials_to_save_each && start < next_save) {
                return;
            }
            try {
                Result copy = so_far;
                judge_and_save(copy);
                next_save = Clock::now() + work_between_saves * (Clock::now() - start);
            } catch (const FileError& error) {
                // The verdicts can still be printed, and the last save may succeed.
                if (!std::exchange(warned, true)) {
                    print_message(error.what());
                }
            }
        };

        for (const std::string& note : plan.notes) {
            print_message(note);
        }
        PerfEvents counters;
        ThisMachine testbed;
        const auto announce = [](const PlannedTrial& planned, std::size_t number, std::size_t of) {
            print_aside(fmt::format("[{}/{}] {}\n", number, of, describe(planned)));
        };
        std::vector<Result> results{measure(
            plan, counters, testbed, {announce, [] { return stop_requested != 0; }}, checkpoint)};
        Result& result = results.front();
        try {
            judge_and_save(result);
        } catch (const FileError&) {
            print_verdicts(results, "run", {tables_.json, verbose_}); // so that they are not lost
            throw;
        }
        print_aside(fmt::format("Saved {}\n\n", result.file));
        return print_verdicts(results, "run", {tables_.json, verbose_});
    }

    bool plan_only_ = false;
    bool disputed_ = false;
    bool verbose_ = false;
    std::optional<std::string> out_;
    std::optional<std::string> size_;
    std::optional<unsigned> repeats_;
    std::vector<std::string> only_;
    std::vector<std::string> events_;
    std::vector<std::string> recipe_files_;
    TableOptions tables_;
};

} // namespace

std::unique_ptr<Command> make_run_command() {
    return std::make_unique<RunCommand>();
}

} // namespace evcheck::cli
