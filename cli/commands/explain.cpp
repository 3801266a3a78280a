#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/derived_lookups.hpp"
#include "cli/lookup_loads.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"
#include "results/script_explanation.hpp"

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

/// A name such as "penryn" covers several ids, and libpfm4 may leave the first of them out.
CpuId best_covered(const Database& database, CpuId best, const std::vector<CpuId>& alike) {
    for (const CpuId& cpu : alike) {
        best = database.tables_for(cpu).size() > database.tables_for(best).size() ? cpu : best;
    }
    return best;
}

class ExplainCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Check a perf command or a script without running it";
    }

    std::string_view examples() const override {
        return "evcheck explain --cpu BDX -- perf stat -e r243f,r24ff ls\n"
               "evcheck explain --cpu ICX 'perf record -e cycles:ppp ./app'\n"
               "evcheck explain --cpu SPR --strict --script bench.sh\n"
               "evcheck explain --cpu HSX r530cd3 cpu/event=0x24,umask=0x3f/";
    }

    void declare(Options& options) override {
        tables_.declare(options);
        options.value("--smt", "on|off", smt_, "Whether the machine has Hyper-Threading on");
        options.value("--nmi-watchdog", "on|off", watchdog_,
                      "Whether the machine's NMI watchdog holds a counter");
        options.value("--script", "FILE", script_,
                      "Check every command of a shell script; - is standard input");
        options.flag("--strict", strict_, "Exit with 3 if something could not be checked");
        options.positional(
            "COMMAND", words_,
            "A perf or likwid-perfctr command, after '--' or as one string; or event specs");
    }

    ExitCode run() override {
        if (script_ && !words_.empty()) {
            throw UsageError("give either --script or a command, not both");
        }
        const TextFile file = script_ ? read_text_file(*script_) : TextFile{};
        const CpuId asked = tables_.one_cpu();
        const LoadRequest request = tables_.request();
        const Database& database = database_.emplace(load_tables(with_formulas(request)));
        const CpuId cpu = best_covered(database, asked, request.cpus);
        commands::Explainer& explainer = explainer_.emplace(
            database, cpu, machine_state(request), [request] { return load_all_cpus(request); });
        explainer.search_in(request);
        const commands::ScriptExplanation explanation =
            script_ ? commands::explain_script(explainer, cpu, {file.name, file.text})
                    : commands::explain_arguments(explainer, cpu, words_);
        if (tables_.json) {
            print_json(script_explanation_to_json(explanation));
        } else {
            print(render_script_explanation(explanation, output_style()));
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
    std::optional<std::string> script_;
    bool strict_ = false;
    std::vector<std::string> words_;

    std::optional<Database> database_;
    std::optional<commands::Explainer> explainer_;
};

} // namespace

std::unique_ptr<Command> make_explain_command() {
    return std::make_unique<ExplainCommand>();
}

} // namespace evcheck::cli
