#include "cli/console.hpp"
#include "cli/finding_options.hpp"
#include "cli/table_options.hpp"
#include "validator/baseline.hpp"
#include "validator/derived/formula_diff.hpp"

namespace evcheck::cli {
namespace {

std::vector<Finding> not_in(std::vector<Finding> findings, const std::vector<Finding>& others) {
    const Baseline baseline(others);
    std::erase_if(findings, [&](const Finding& finding) { return baseline.knows(finding); });
    return findings;
}

class DiffCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Show what changed between two versions of a table";
    }

    std::string_view examples() const override {
        return "evcheck diff old/skylakex_core.json new/skylakex_core.json\n"
               "evcheck diff perfmon-main perfmon-branch --fail-on warning";
    }

    void declare(Options& options) override {
        options.positional("OLD", old_path_, "A table, or a folder of tables");
        options.positional("NEW", new_path_, "Its later version");
        tables_.declare(options);
        options.reword("--tables", "Further tables, as evidence for both versions; repeatable");
        findings_.declare(options);
    }

    ExitCode run() override {
        findings_.validate();
        const Database before = load_version(old_path_);
        const Database after = load_version(new_path_);
        const std::vector<CpuId> cpus = tables_.cpu ? tables_.cpus() : std::vector<CpuId>();
        const std::vector<Finding> old_findings = findings_.lint(before, cpus).findings;
        const std::vector<Finding> new_findings = findings_.lint(after, cpus).findings;

        DiffResult result{diff_tables(before, after, cpus), not_in(new_findings, old_findings),
                          not_in(old_findings, new_findings)};
        derived::add_formula_changes(before, after, cpus, result.tables);
        findings_.filter(result.brought);
        findings_.filter(result.resolved);
        print(tables_.json ? diff_json(result, after) : render_diff(result, findings_.view()));
        return findings_.exit_code(result.brought);
    }

private:
    /// The fetched tables stay out: they would be a third version of the same files.
    Database load_version(const std::string& path) const {
        TableOptions version = tables_;
        version.tables.insert(version.tables.begin(), path);
        LoadRequest request = version.request();
        request.all_cpus = true;
        request.metrics = request.derived = true;
        return load_tables(request);
    }

    std::string old_path_;
    std::string new_path_;
    TableOptions tables_;
    FindingOptions findings_;
};

} // namespace

std::unique_ptr<Command> make_diff_command() {
    return std::make_unique<DiffCommand>();
}

} // namespace evcheck::cli
