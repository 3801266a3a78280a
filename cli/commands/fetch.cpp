#include "cli/command.hpp"
#include "cli/console.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "results/coverage.hpp"

#include <algorithm>
#include <cstdlib>

namespace evcheck::cli {
namespace {

class Fetch final : public Command {
public:
    std::string_view summary() const override {
        return "Get or refresh the public tables, with git";
    }
    std::string_view examples() const override {
        return "evcheck fetch\nevcheck fetch intel\nevcheck fetch --from /srv/mirrors/perfmon.git";
    }

    void declare(Options& options) override {
        options.positional("SOURCE", sources_,
                           join(fetchable_sources(), ", ") + "; all if none is given");
        options.value("--from", "URL", urls_,
                      "A mirror or local repository instead of the upstream ones; evcheck works "
                      "out which source it is; repeatable");
        options.flag("--json", json_, "Print one JSON document");
    }

    ExitCode run() override {
        std::vector<FetchedTables> fetched;
        ExitCode status = ExitCode::done;
        for (const std::string& url : urls()) {
            print_message("fetching " + url);
            // One repository that cannot be reached is no reason to go without the others.
            try {
                std::ranges::move(fetch_tables(url), std::back_inserter(fetched));
            } catch (const FileError& error) {
                print_message(error.what());
                status = ExitCode::bad_input;
            }
        }
        print(render_fetched(fetched, json_ ? Rendering::json : Rendering::text));
        if (const char* chosen = std::getenv("EVCHECK_TABLES");
            chosen != nullptr && *chosen != '\0') {
            print_message("note: EVCHECK_TABLES is set, and is used instead of fetched tables");
        }
        return status;
    }

private:
    std::vector<std::string> urls() const {
        std::vector<std::string> upstream = sources_.empty() ? fetchable_sources() : sources_;
        std::ranges::transform(upstream, upstream.begin(), upstream_url);
        return urls_.empty() ? upstream : urls_;
    }

    std::vector<std::string> sources_;
    std::vector<std::string> urls_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_fetch_command() {
    return std::make_unique<Fetch>();
}

} // namespace evcheck::cli
