#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/lookup_loads.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/support/text.hpp"
#include "results/coverage.hpp"

#include <set>

namespace evcheck::cli {
namespace {

class Cpus final : public Command {
public:
    std::string_view summary() const override {
        return "List the CPU models and the tables that cover them";
    }
    std::string_view examples() const override {
        return "evcheck cpus\nevcheck cpus --cpu wsm_dp --json";
    }

    void declare(Options& options) override {
        options.flag("--names", names_only_, "Print only the names that --cpu takes");
        options_.declare(options);
    }

    ExitCode run() override {
        if (names_only_) {
            print_names();
            return ExitCode::done;
        }
        const Database database = load_table_headers(options_);
        print(render_cpus(database, options_.cpu ? options_.cpus() : known_cpus(database.cpus()),
                          options_.json ? Rendering::json : Rendering::text));
        print(options_.json ? "" : fetch_hint(options_, database));
        return ExitCode::done;
    }

private:
    static void print_names() {
        std::set<std::string> names;
        for (const CpuModel& model : cpu_models()) {
            names.emplace(model.code);
            for (const std::string_view name : model.names) {
                names.emplace(name);
            }
        }
        print(join({names.begin(), names.end()}, "\n") + '\n');
    }

    bool names_only_ = false;
    TableOptions options_;
};

} // namespace

std::unique_ptr<Command> make_cpus_command() {
    return std::make_unique<Cpus>();
}

} // namespace evcheck::cli
