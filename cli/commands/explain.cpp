#include "validator/commands/explain.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/lookup_loads.hpp"
#include "eventdb/support/text.hpp"
#include "results/explanation.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace evcheck::cli {
namespace {

bool is_on(std::string_view option, std::string_view value) {
    if (value != "on" && value != "off") {
        throw UsageError(fmt::format("{} takes 'on' or 'off', not '{}'", option, value));
    }
    return value == "on";
}

class ExplainCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Check a perf command line without running it";
    }

    std::string_view examples() const override {
        return "evcheck explain --cpu BDX -- perf stat -e r243f,r24ff ls\n"
               "evcheck explain --cpu ICX 'perf record -e cycles:ppp ./app'\n"
               "evcheck explain --cpu HSX r530cd3 cpu/event=0x24,umask=0x3f/";
    }

    void declare(Options& options) override {
        tables_.declare(options);
        options.value("--smt", "on|off", smt_, "Whether the machine has Hyper-Threading on");
        options.value("--nmi-watchdog", "on|off", watchdog_,
                      "Whether the machine's NMI watchdog holds a counter");
        options.flag("--strict", strict_, "Exit with 3 if something could not be checked");
        options.positional("COMMAND", words_,
                           "A perf stat, record or top command, after '--' or as one string; or "
                           "event specs");
    }

    ExitCode run() override {
        const commands::PerfCommand command = commands::parse_perf_command(words_);
        const CpuId cpu = tables_.one_cpu();
        const LoadRequest request = tables_.request();
        const Database database = load_tables(request);
        commands::Explainer explainer(database, cpu, machine_state(request),
                                      [&] { return load_all_cpus(request); });
        const commands::Explanation explanation = explainer.explain(command);
        if (tables_.json) {
            print_json(explanation_to_json(explanation));
        } else {
            print(render_explanation(explanation, output_style()));
        }
        if (explanation.failed()) {
            return ExitCode::failed;
        }
        return strict_ && !explanation.unchecked.empty() ? ExitCode::undecided : ExitCode::done;
    }

private:
    commands::MachineState machine_state(const LoadRequest& request) const {
        commands::MachineState state;
        if (request.sysfs) {
            state = commands::read_machine_state(*request.sysfs);
        }
        if (!tables_.cpu && !tables_.sysfs) {
            state.nmi_watchdog = read_kernel_value("/proc/sys/kernel/nmi_watchdog") == "1";
        }
        if (smt_) {
            state.smt = is_on("--smt", *smt_);
        }
        if (watchdog_) {
            state.nmi_watchdog = is_on("--nmi-watchdog", *watchdog_);
        }
        return state;
    }

    TableOptions tables_;
    std::optional<std::string> smt_;
    std::optional<std::string> watchdog_;
    bool strict_ = false;
    std::vector<std::string> words_;
};

} // namespace

std::unique_ptr<Command> make_explain_command() {
    return std::make_unique<ExplainCommand>();
}

} // namespace evcheck::cli
