#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/lookup_loads.hpp"
#include "results/coverage.hpp"

namespace evcheck::cli {
namespace {

class Version final : public Command {
public:
    std::string_view summary() const override {
        return "Show the versions of evcheck, libpfm4 and the tables";
    }
    std::string_view examples() const override { return "evcheck --version"; }

    void declare(Options& options) override { options_.declare(options); }

    ExitCode run() override {
        const Database database = load_table_headers(options_);
        print(render_versions(database, options_.json ? Rendering::json : Rendering::text));
        print(options_.json ? "" : fetch_hint(options_, database));
        return ExitCode::done;
    }

private:
    TableOptions options_;
};

} // namespace

std::unique_ptr<Command> make_version_command() {
    return std::make_unique<Version>();
}

} // namespace evcheck::cli
