#include "cli/console.hpp"
#include "cli/finding_options.hpp"
#include "cli/signals.hpp"
#include "cli/table_options.hpp"
#include "eventdb/support/atomic_file.hpp"
#include "results/baseline_file.hpp"
#include "results/fix_output.hpp"
#include "validator/baseline.hpp"
#include "validator/fix/source_text.hpp"

#include <algorithm>
#include <filesystem>

namespace evcheck::cli {
namespace {

/// The file's path from the current folder, with links resolved; empty if it is not below it.
std::string path_below_here(const std::string& file) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::relative(file, error);
    return error || path.empty() || *path.begin() == ".." ? "" : path.string();
}

class FixCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Correct lint's errors, as a patch or in place";
    }

    std::string_view examples() const override {
        return "evcheck fix --tables . --tables ../perfmon | git apply\n"
               "evcheck fix --tables . --tables ../perfmon --cpu broadwell-ep --write";
    }

    void declare(Options& options) override {
        tables_.declare(options);
        findings_.declare(options);
        options.reword("--rule", "Correct only the errors of these rules");
        options.reword("--skip-rule", "Correct the errors of all rules but these");
        options.reword("--at-fault", "Correct only the errors of these sources");
        for (const char* name : {"--severity", "--fail-on", "--verbose"}) {
            options.reword(name, "Accepted as for lint, but without effect");
        }
        options.value("--baseline", "FILE", baseline_,
                      "Correct only the errors that this file does not list");
        options.flag("--write", writes_, "Edit the files, instead of printing a patch");
    }

    ExitCode run() override {
        findings_.validate();
        const Baseline accepted(baseline_ ? read_baseline(*baseline_) : std::vector<Finding>());
        const LintRun run = findings_.run(tables_);
        std::vector<Finding> errors = run.result.findings;
        std::erase_if(errors, [&](const Finding& finding) {
            return finding.severity != Severity::error || accepted.knows(finding);
        });

        std::map<std::string, std::string> paths;
        const auto path_of = [&](const std::string& file) {
            const auto [slot, is_new] = paths.try_emplace(file);
            return is_new ? slot->second = path_below_here(file) : slot->second;
        };
        const auto is_here = [&](const std::string& file) { return !path_of(file).empty(); };
        const fix::Plan plan = fix::plan_fixes(run.database, run.request, errors, is_here);
        const std::string patch = fix::unified_diff(plan.hunks, path_of);
        if (writes_) {
            uninterrupted([&] {
                for (const auto& [file, content] : plan.files) {
                    write_file_atomically(path_of(file), content);
                }
            });
        }

        const auto elsewhere = std::ranges::count_if(errors, [&](const Finding& error) {
            return !error.location || error.location->line == 0 || !is_here(error.location->file);
        });
        if (tables_.json) {
            print(fix_json(plan, patch, errors, writes_));
        } else {
            print(writes_ ? "" : patch);
            print_aside(render_fix_summary(plan, static_cast<std::size_t>(elsewhere), writes_));
        }
        return plan.left_out.empty() ? ExitCode::done : ExitCode::failed;
    }

private:
    TableOptions tables_;
    FindingOptions findings_;
    std::optional<std::string> baseline_;
    bool writes_ = false;
};

} // namespace

std::unique_ptr<Command> make_fix_command() {
    return std::make_unique<FixCommand>();
}

} // namespace evcheck::cli
