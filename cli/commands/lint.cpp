#include "cli/console.hpp"
#include "cli/finding_options.hpp"
#include "cli/table_options.hpp"
#include "eventdb/support/text.hpp"
#include "results/baseline_file.hpp"
#include "results/derived_output.hpp"
#include "validator/baseline.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/fix/plan.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace evcheck::cli {
namespace {

class LintCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Check the event tables, for all CPUs unless --cpu is given";
    }

    std::string_view examples() const override {
        return "evcheck lint --cpu westmere-ex\n"
               "evcheck lint --tables perfmon --at-fault libpfm --severity error\n"
               "evcheck lint --tables perfmon --write-baseline known.json\n"
               "evcheck lint --tables perfmon --baseline known.json --fail-on warning";
    }

    void declare(Options& options) override {
        tables_.declare(options);
        findings_.declare(options);
        options.value("--baseline", "FILE", baseline_,
                      "Report only the findings that this file does not list");
        options.value("--write-baseline", "FILE", new_baseline_,
                      "Save today's findings, for use with --baseline");
        options.flag("--list-rules", lists_rules_,
                     "Show the rules and stop; --verbose adds their thresholds");
    }

    ExitCode run() override {
        if (lists_rules_) {
            return list_rules();
        }
        findings_.validate();
        std::vector<Finding> accepted =
            baseline_ ? read_baseline(*baseline_) : std::vector<Finding>();
        auto& [request, database, cpus, result] = run_.emplace(findings_.run(tables_));
        if (new_baseline_) {
            save_baseline(database, result.findings);
            accepted = result.findings;
        }
        std::optional<BaselineTally> tally;
        if (baseline_ || new_baseline_) {
            tally = apply_baseline(std::move(accepted), cpus, result.findings);
        }
        if (tables_.json) {
            // Bug reports and SARIF are made from this document, and carry the patches.
            fix::plan_fixes(database, request, result.findings,
                            [](const std::string& /*file*/) { return true; });
        }
        print(tables_.json
                  ? lint_json(result, tally, database)
                  : render_lint(result, tally, findings_.view()) +
                        render_formula_coverage(database, cpus) + fetch_hint(tables_, database));
        return findings_.exit_code(result.findings);
    }

private:
    ExitCode list_rules() const {
        if (tables_.json) {
            throw UsageError("--list-rules has no JSON form");
        }
        for (const Rule& rule : table_rules()) {
            print(fmt::format("{:<21}{}\n", rule.name, rule.summary));
            for (const Threshold& each : rule_info(rule.name).thresholds) {
                if (findings_.view().detail == Detail::full) {
                    print(wrap(each.meaning, fmt::format("  {} = {}: ", each.name, each.value)));
                }
            }
        }
        for (const derived::FormulaRule& rule : derived::formula_rules()) {
            print(fmt::format("{:<21}{}\n", rule.name, rule.summary));
        }
        return ExitCode::done;
    }

    void save_baseline(const Database& database, const std::vector<Finding>& findings) const {
        const auto is_target = [&](const auto& table) {
            std::error_code absent;
            return std::filesystem::equivalent(table->path, *new_baseline_, absent);
        };
        if (std::ranges::any_of(database.tables(), is_target)) {
            throw FileError({*new_baseline_},
                            "is one of the tables; give the baseline a name of its own");
        }
        write_baseline(*new_baseline_, findings);
        print_message(
            fmt::format("wrote {} to {}", counted(findings.size(), "finding"), *new_baseline_));
    }

    BaselineTally apply_baseline(std::vector<Finding> accepted, const std::vector<CpuId>& cpus,
                                 std::vector<Finding>& findings) const {
        const Baseline before(accepted);
        const Baseline now(findings);
        // What this run did not look for is not resolved.
        findings_.filter(accepted);
        const auto resolved = std::ranges::count_if(accepted, [&](const Finding& old) {
            return (cpus.empty() || std::ranges::find_first_of(old.cpus, cpus) != old.cpus.end()) &&
                   !now.knows(old);
        });
        return {
            std::erase_if(findings, [&](const Finding& finding) { return before.knows(finding); }),
            static_cast<std::size_t>(resolved)};
    }

    TableOptions tables_;
    FindingOptions findings_;
    std::optional<std::string> baseline_;
    std::optional<std::string> new_baseline_;
    bool lists_rules_ = false;

    std::optional<LintRun> run_;
};

} // namespace

std::unique_ptr<Command> make_lint_command() {
    return std::make_unique<LintCommand>();
}

} // namespace evcheck::cli
