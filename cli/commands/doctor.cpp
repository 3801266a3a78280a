#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/table_options.hpp"
#include "eventdb/cpu_models.hpp"
#include "results/diagnosis.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::cli {
namespace {

class DoctorCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Show what this machine can count, and what prevents the rest";
    }

    std::string_view examples() const override { return "evcheck doctor\nevcheck doctor --json"; }

    void declare(Options& options) override { tables_.declare(options); }

    ExitCode run() override {
        if (tables_.cpu || tables_.sysfs) {
            throw UsageError("doctor tries the machine that it runs on, so it takes neither --cpu "
                             "nor --sysfs; 'evcheck explain' checks a command for another machine");
        }
        const Database database = load_tables(tables_.request());
        PerfEvents kernel;
        const doctor::Diagnosis diagnosis = doctor::diagnose(
            doctor::inspect_host(database.machine_pmus(host_cpu())), kernel, doctor::try_sampling);
        if (tables_.json) {
            print_json(diagnosis_to_json(diagnosis, database));
        } else {
            print(render_diagnosis(diagnosis, database, output_style()));
            print_aside(fetch_hint(tables_, database));
        }
        return ExitCode::done;
    }

private:
    TableOptions tables_;
};

} // namespace

std::unique_ptr<Command> make_doctor_command() {
    return std::make_unique<DoctorCommand>();
}

} // namespace evcheck::cli
