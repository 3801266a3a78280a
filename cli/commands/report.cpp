#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "eventdb/support/atomic_file.hpp"
#include "eventdb/support/parallel.hpp"
#include "eventdb/support/text.hpp"
#include "results/report/bug_index.hpp"
#include "results/report/formats.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

namespace evcheck::cli {
namespace {

struct Format {
    std::string_view name;
    std::string_view file_name; // empty for the bug reports, which are one file each
    std::string (*render)(const ReportInputs&, const Matrix&);
};

constexpr auto formats = std::to_array<Format>({
    {"bugs", "", nullptr},
    {"html", "report.html", render_html},
    {"markdown", "report.md", render_markdown},
    {"junit", "junit.xml", render_junit},
    {"sarif", "report.sarif",
     [](const ReportInputs& inputs, const Matrix& matrix) {
         return render_sarif(inputs, matrix, std::filesystem::current_path());
     }},
});

bool holds_a_failure(const ReportInputs& inputs, const Matrix& matrix) {
    const auto has_failure = [](const MatrixRow& row) {
        return std::ranges::any_of(
            row.cells, [](const HostsByStanding& cell) { return cell.contains(Standing::fail); });
    };
    return std::ranges::count(inputs.findings, Severity::error, &Finding::severity) > 0 ||
           std::ranges::any_of(matrix.rows, has_failure);
}

class ReportCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Turn saved JSON into bug reports, a page, a summary or CI files";
    }

    std::string_view examples() const override {
        return "evcheck report lint.json judged.json --format bugs --out bugs\n"
               "evcheck report results/ --format html,markdown --out site\n"
               "evcheck lint --json | evcheck report - --format sarif > lint.sarif";
    }

    void declare(Options& options) override {
        options.positional(
            "INPUT", inputs_,
            "JSON saved from lint, diff, run or judge: files, folders, or - for standard "
            "input");
        options.value("--format", "LIST", formats_,
                      "bugs, html, markdown (the default), junit or sarif; comma-separated");
        options.value("--out", "DIR", out_,
                      "Write into this folder; without it, one format goes to standard output");
        options.flag("--strict", strict_,
                     "Exit with 1 if the input has an error or a failed check");
        options.flag("--json", json_, "List the files written as one JSON document");
    }

    ExitCode run() override {
        const std::vector<const Format*> wanted = wanted_formats();
        const ReportInputs& inputs = read_.emplace(read_inputs());
        if (inputs.files_read == 0) {
            return ExitCode::bad_input;
        }
        const Matrix matrix = build_matrix(inputs);
        std::vector<std::string> texts(wanted.size());
        for_each_index(wanted.size(), [&](std::size_t i) {
            texts[i] = wanted[i]->render == nullptr ? "" : wanted[i]->render(inputs, matrix);
        });
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            if (wanted[i]->render == nullptr) {
                write_bug_reports(inputs);
            } else if (out_) {
                say(write(wanted[i]->file_name, texts[i]) + '\n');
            } else {
                print(texts[i]);
            }
        }
        if (json_) {
            print_listing(inputs, matrix);
        } else {
            print(said_);
        }
        if (!inputs.damaged.empty()) {
            print_message(fmt::format("the report leaves out {} that could not be read",
                                      counted(inputs.damaged.size(), "file")));
            return ExitCode::bad_input;
        }
        return strict_ && holds_a_failure(inputs, matrix) ? ExitCode::failed : ExitCode::done;
    }

private:
    std::vector<const Format*> wanted_formats() const {
        std::vector<const Format*> wanted;
        const std::string list = formats_.empty() ? "markdown" : to_lower(join(formats_, ","));
        for (const std::string_view name : split(list, ',')) {
            const auto* format =
                std::ranges::find(formats, name == "md" ? "markdown" : name, &Format::name);
            if (format == formats.end()) {
                throw UsageError(fmt::format(
                    "--format takes bugs, html, markdown, junit or sarif, not '{}'", name));
            }
            if (std::ranges::count(wanted, format) == 0) {
                wanted.push_back(format);
            }
        }
        const bool needs_folder = json_ || wanted.size() > 1 || wanted.front()->render == nullptr;
        if (out_ ? out_->empty() : needs_folder) {
            throw UsageError("say with --out DIR where the files should go");
        }
        return wanted;
    }

    ReportInputs read_inputs() const {
        if (inputs_.empty()) {
            throw UsageError("name the saved JSON to report on; see 'evcheck report --help'");
        }
        ReportInputs inputs = read_report_inputs(inputs_);
        for (const DamagedFile& file : inputs.damaged) {
            print_message(file.message);
        }
        if (inputs.files_read == 0 && inputs.damaged.empty()) {
            throw UsageError(
                fmt::format("nothing to report: no findings or results were read from {}",
                            join(inputs_, ", ")));
        }
        return inputs;
    }

    std::string write(std::string_view name, std::string_view content) {
        const std::string path = std::filesystem::path(*out_) / name;
        uninterrupted([&] { write_file_atomically(path, content); });
        written_.push_back(path);
        return printable(path);
    }

    /// Printed after the last file is written, so that a failing standard output costs none.
    void say(std::string_view text) { said_ += text; }

    void write_bug_reports(const ReportInputs& inputs) {
        bugs_ = draft_bug_reports(inputs);
        constexpr std::size_t most_listed = 10;
        for (const BugReport& bug : bugs_) {
            const std::string path = write(bug.file_name, bug.text);
            if (bugs_.size() <= most_listed) {
                say(fmt::format("{}\n{}\n", path, wrap(bug.title, "    ")));
            }
            if (bug.attachment) {
                write(bug.attachment->file_name, bug.attachment->text);
            }
        }
        if (bugs_.empty()) {
            std::error_code ignored; // nothing is lost without the folder
            std::filesystem::create_directories(*out_, ignored);
            say("No bug report: no error, warning or failed check is about a public table.\n");
            return;
        }
        for (const UpstreamReports& own : by_upstream(bugs_)) {
            say(fmt::format("{}: {}, for\n    {}\n", own.upstream->name, own.counts(),
                            own.upstream->address));
        }
        say("\nNothing was sent.\n");
        if (bugs_.size() > 1) {
            say(fmt::format("{} lists the reports, worst first.\n",
                            write(bug_index_name, render_bug_index(bugs_))));
        }
    }

    void print_listing(const ReportInputs& inputs, const Matrix& matrix) const {
        Json document = new_document("report");
        document["files"] = written_;
        document["read"] = inputs.files_read;
        document["passed_over"] = inputs.files_passed_over;
        document["damaged"] = Json::array();
        for (const DamagedFile& file : inputs.damaged) {
            document["damaged"].push_back({{"file", file.file}, {"message", file.message}});
        }
        document["undecided"] = Json::array();
        for (const UndecidedHosts& item : matrix.undecided) {
            document["undecided"].push_back(
                {{"hosts", item.hosts}, {"state", item.state}, {"reason", item.reason}});
        }
        for (const BugReport& bug : bugs_) {
            document["bugs"].push_back({{"name", bug.file_name},
                                        {"title", bug.title},
                                        {"source", to_string(bug.upstream->source)},
                                        {"address", bug.upstream->address},
                                        {"question", bug.is_question},
                                        {"entries", bug.entries},
                                        {"patch", bug.has_patch}});
        }
        print_json(document);
    }

    std::vector<std::string> inputs_;
    std::vector<std::string> formats_;
    std::optional<std::string> out_;
    bool strict_ = false;
    bool json_ = false;

    std::optional<ReportInputs> read_;
    std::string said_;
    std::vector<std::string> written_;
    std::vector<BugReport> bugs_;
};

} // namespace

std::unique_ptr<Command> make_report_command() {
    return std::make_unique<ReportCommand>();
}

} // namespace evcheck::cli
