#include "validator/commands/script.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/script_fix.hpp"
#include "validator/commands/shell/syntax.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr std::size_t largest_script = std::size_t{2} << 20;

bool has_common_fix(const Finding& finding) {
    return finding.severity != Severity::note && !finding.fix.empty();
}

/// What tells one pass of a loop from another.
std::string outline_of(const Explanation& explanation) {
    std::string outline = join(explanation.unchecked, "\n");
    for (const EventExplanation& event : explanation.events) {
        outline += "\n" + event.spec;
    }
    for (const Finding& finding : explanation.findings) {
        outline += "\n" + finding.message;
    }
    return outline;
}

class ScriptReview {
public:
    ScriptReview(Explainer& explainer, const CpuId& cpu, const Script& script)
        : explainer_(explainer), script_(script), result_{.cpu = cpu, .file = script.file} {
        for (std::size_t at = 0; at != std::string::npos; at = script.text.find('\n', at + 1)) {
            if (at != 0 || script.text.starts_with('\n')) {
                line_ends_.push_back(at);
            }
        }
    }

    ScriptExplanation run() {
        read();
        std::vector<Explanation> explanations;
        for (const shell::Call& call : found_.calls) {
            const Explanation& explanation = explanations.emplace_back(explain_call(call));
            if (const auto fixed = std::ranges::find_if(explanation.findings, has_common_fix);
                fixed != explanation.findings.end()) {
                fixes_[explanations.size() - 1] = fixed->fix;
            }
        }
        edits_ = verified_edits(script_.text, found_.calls, fixes_);
        all_edits_ = all_edits(edits_);
        if (!all_edits_.empty()) {
            result_.corrected =
                shell::edited_text(script_.text, all_edits_, 0, script_.text.size());
            result_.changes = lines_of(all_edits_);
        }
        std::set<std::pair<std::uint32_t, std::string>> seen;
        for (std::size_t call = 0; call < explanations.size(); ++call) {
            if (seen.emplace(found_.calls[call].offset, outline_of(explanations[call])).second) {
                add_command(call, std::move(explanations[call]));
            }
        }
        for (const shell::Gap& gap : found_.gaps) {
            add_unchecked(gap.offset, gap.what);
        }
        if (result_.commands.empty() && result_.unchecked.empty()) {
            result_.unchecked.push_back(script_.file +
                                        ": no perf command that opens events was found in it");
        }
        return std::move(result_);
    }

private:
    bool is_file() const { return !script_.file.empty(); }

    unsigned line_of(std::size_t offset) const {
        return static_cast<unsigned>(std::ranges::lower_bound(line_ends_, offset) -
                                     line_ends_.begin()) +
               1;
    }

    void read() {
        if (script_.text.size() > largest_script) {
            throw FileError({script_.file},
                            fmt::format("a script may have at most {} MiB", largest_script >> 20));
        }
        try {
            found_ = shell::find_calls(script_.text);
        } catch (const shell::SyntaxError& error) {
            if (is_file()) {
                throw FileError(
                    {script_.file, line_of(error.offset)},
                    fmt::format("cannot read this as a script for sh or bash: {}", error.what()));
            }
            throw UsageError(fmt::format("cannot read the command line at '{}': {}",
                                         printable(script_.text.substr(error.offset, 40)),
                                         error.what()));
        }
    }

    Finding script_finding(std::string_view rule, Severity severity, const std::string& subject,
                           std::string message) const {
        return {.id = finding_id(rule, fmt::format("{} {}", to_string(result_.cpu), subject)),
                .rule = std::string(rule),
                .severity = severity,
                .cpus = {result_.cpu},
                .events = {subject},
                .message = std::move(message),
                .aspect = rule_info(rule).aspect};
    }

    Explanation explain_call(const shell::Call& call) {
        const std::vector<std::string> words = shell::values_of(call.words);
        try {
            const PerfCommand command = parse_perf_command(words);
            auto known = explained_.find(words);
            if (known == explained_.end()) {
                known = explained_.emplace(words, explainer_.explain(command)).first;
            }
            Explanation explanation = known->second;
            check_braces(call, command, explanation);
            return explanation;
        } catch (const UsageError& error) {
            if (!is_file() && found_.calls.size() == 1) {
                throw;
            }
            return {.cpu = result_.cpu,
                    .findings = {script_finding(
                        "syntax", Severity::error, join(words, " "),
                        fmt::format("The command is malformed: {}.", error.what()))},
                    .unchecked = {"the events of that command"}};
        }
    }

    /// In a line that is given as one string, the quotes may have been left to that string.
    void check_braces(const shell::Call& call, const PerfCommand& command,
                      Explanation& explanation) const {
        const std::string_view first_line =
            trim(std::string_view(script_.text).substr(0, script_.text.find('\n')));
        const bool is_posix = first_line.starts_with("#!") && !contains(first_line, "bash") &&
                              !contains(first_line, "zsh");
        const auto options_end =
            call.words.end() - static_cast<std::ptrdiff_t>(command.workload.size());
        const auto bare =
            std::find_if(call.words.begin() + static_cast<std::ptrdiff_t>(command.head.size()),
                         options_end, shell::has_bare_braces);
        if (!is_file() || is_posix || bare == options_end) {
            return;
        }
        Finding finding = script_finding(
            "shell-braces", Severity::warning, bare->text.bytes,
            fmt::format(
                "bash expands the braces of {}, so perf gets no group, and takes the second "
                "event for the program to run. Quote it.",
                bare->text.bytes));
        const auto fixed = std::ranges::find_if(explanation.findings, has_common_fix);
        if (fixed != explanation.findings.end() || !explanation.failed()) {
            finding.fix = fixed != explanation.findings.end() ? fixed->fix : to_string(command);
        }
        explanation.findings.push_back(std::move(finding));
        std::ranges::stable_sort(explanation.findings, {}, &Finding::severity);
    }

    /// The lines that these edits touch, with all edits made.
    std::vector<CorrectedLines> lines_of(const std::set<shell::Edit>& edits) const {
        const std::string_view text = script_.text;
        const auto is_continued = [&](std::size_t line_end) {
            return line_end > 0 && text[line_end - 1] == '\\';
        };
        std::vector<CorrectedLines> lines;
        std::optional<std::size_t> done;
        for (const shell::Edit& edit : edits) {
            if (done >= edit.begin) {
                continue;
            }
            std::size_t first = line_of(edit.begin) - 1;
            std::size_t last = std::max<std::size_t>(first, line_of(edit.end) - 1);
            while (first > 0 && is_continued(line_ends_[first - 1])) {
                --first;
            }
            while (last < line_ends_.size() && is_continued(line_ends_[last])) {
                ++last;
            }
            done = last < line_ends_.size() ? line_ends_[last] : text.size();
            lines.push_back(
                {static_cast<unsigned>(first + 1),
                 shell::edited_text(text, all_edits_, first == 0 ? 0 : line_ends_[first - 1] + 1,
                                    *done)});
        }
        return lines;
    }

    /// A note's repair is the user's choice, so it has a line of its own.
    std::string line_with(std::size_t call, const std::string& fix) const {
        constexpr std::size_t most_calls = 64; // each try reads the whole line
        if (is_file() || found_.calls.size() > most_calls) {
            return fix;
        }
        std::map<std::size_t, std::string> fixes = fixes_;
        fixes[call] = fix;
        const CallEdits edits = verified_edits(script_.text, found_.calls, fixes);
        return edits.contains(call)
                   ? shell::edited_text(script_.text, all_edits(edits), 0, script_.text.size())
                   : fix;
    }

    void add_command(std::size_t call, Explanation explanation) {
        const std::uint32_t offset = found_.calls[call].offset;
        ScriptCommand command{line_of(offset), std::move(explanation), ""};
        std::string fix = result_.corrected;
        if (fixes_.contains(call) && !edits_.contains(call)) {
            fix = command.separate_fix = fixes_.at(call);
        } else if (fixes_.contains(call) && is_file()) {
            std::vector<std::string> texts;
            std::ranges::transform(lines_of(edits_.at(call)), std::back_inserter(texts),
                                   &CorrectedLines::text);
            fix = join(texts, "\n");
        }
        for (Finding& finding : command.explanation.findings) {
            if (!finding.fix.empty()) {
                finding.fix = has_common_fix(finding) ? fix : line_with(call, finding.fix);
            }
            if (is_file()) {
                finding.location = Location{script_.file, command.line};
            }
        }
        for (const std::string& item : command.explanation.unchecked) {
            add_unchecked(offset, item);
        }
        result_.commands.push_back(std::move(command));
    }

    void add_unchecked(std::uint32_t offset, const std::string& what) {
        std::string item =
            is_file() ? fmt::format("{}:{}: {}", script_.file, line_of(offset), what) : what;
        if (unchecked_.insert(item).second) {
            result_.unchecked.push_back(std::move(item));
        }
    }

    Explainer& explainer_;
    const Script& script_;
    std::vector<std::size_t> line_ends_;
    shell::ScriptCalls found_;
    std::map<std::vector<std::string>, Explanation> explained_;
    std::map<std::size_t, std::string> fixes_;
    CallEdits edits_;
    std::set<shell::Edit> all_edits_;
    std::set<std::string> unchecked_;
    ScriptExplanation result_;
};

std::string line_of_arguments(const std::vector<std::string>& arguments) {
    if (arguments.size() != 1) {
        std::vector<std::string> quoted;
        std::ranges::transform(arguments, std::back_inserter(quoted), shell_quote);
        return join(quoted, " ");
    }
    const std::string_view line = trim(arguments.front());
    const bool has_prompt = (line.starts_with("$ ") || line.starts_with("# ")) &&
                            shell::mentions_call(line.substr(0, line.find('\n')));
    return has_prompt ? std::string(line.substr(2)) : arguments.front();
}

} // namespace

bool ScriptExplanation::failed() const {
    return std::ranges::any_of(commands, &Explanation::failed, &ScriptCommand::explanation);
}

ScriptExplanation explain_script(Explainer& explainer, const CpuId& cpu, const Script& script) {
    return ScriptReview(explainer, cpu, script).run();
}

ScriptExplanation explain_arguments(Explainer& explainer, const CpuId& cpu,
                                    const std::vector<std::string>& arguments) {
    const std::string line = line_of_arguments(arguments);
    if (contains_ignoring_case(line, "perf") && line.find_first_of(" \t\n") != std::string::npos) {
        ScriptExplanation result = explain_script(explainer, cpu, {"", line});
        if (!result.commands.empty()) {
            return result;
        }
    }
    Explanation explanation = explainer.explain(parse_perf_command(arguments));
    ScriptExplanation result{.cpu = cpu, .unchecked = explanation.unchecked};
    if (const auto fixed = std::ranges::find_if(explanation.findings, has_common_fix);
        fixed != explanation.findings.end()) {
        result.corrected = fixed->fix;
    }
    result.commands.push_back({.explanation = std::move(explanation)});
    return result;
}

} // namespace evcheck::commands
