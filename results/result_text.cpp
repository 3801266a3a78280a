#include "results/result_text.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/judge/judge.hpp"
#include "experiments/judge/tested_entries.hpp"
#include "microbench/byte_size.hpp"
#include "results/response_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace evcheck {
namespace {

constexpr std::string_view indent = "      ";
/// With more checks than this, passes take one line each.
constexpr std::size_t few_checks = 8;

std::string_view title_of(Experiment experiment) {
    constexpr std::array<std::string_view, 10> titles{
        "Self-check: pages touched against page faults",
        "Self-check: stores against a hardware breakpoint",
        "Self-check: pinning and placement",
        "Self-check: counting per socket",
        "Offcore against uncore: the cores' DRAM reads against the memory controllers'",
        "Bit sweep: which offcore bit responds to local and to remote DRAM",
        "Core events, under workloads whose counts are known",
        "Response to each workload",
        "Memory controllers against the expected traffic",
        "Disputed entries, side by side"};
    return titles.at(static_cast<std::size_t>(experiment));
}

std::string label_of(Verdict verdict, const Style& style) {
    constexpr std::array tones{Tone::good, Tone::bad, Tone::doubtful, Tone::quiet};
    return style.paint(tones.at(static_cast<std::size_t>(verdict)), to_string(verdict));
}

std::string subject_of(const Check& check, bool is_recording) {
    std::vector<std::string> parts;
    if (!check.quantity.empty()) {
        parts.push_back(check.quantity);
    }
    if (check.socket) {
        parts.push_back(fmt::format("socket {}", *check.socket));
    }
    if (check.node) {
        parts.push_back(
            fmt::format("{} {}", is_recording ? "memory of socket" : "node", *check.node));
    }
    if (check.against == Party::home_agents) {
        parts.emplace_back("against the home agents");
    }
    return printable(join(parts, ", "));
}

std::string ratio_of(const Check& check) {
    if (!check.ratio || !check.tolerance) {
        return "";
    }
    const bool scatters = check.uncertainty.value_or(0) >= 0.00005;
    return fmt::format("{:.5f}{} times {} (tolerance {}).", *check.ratio,
                       scatters ? fmt::format(" +-{:.4f}", *check.uncertainty) : "",
                       reference_name(check), percent(*check.tolerance));
}

std::string check_text(const Check& check, const Style& style, bool is_recording, bool in_full) {
    std::string text =
        fmt::format("  {} {}\n", label_of(check.verdict, style), subject_of(check, is_recording));
    std::vector<std::string> facts;
    if (std::string ratio = ratio_of(check); !ratio.empty()) {
        facts.push_back(std::move(ratio));
    }
    if (check.experimental) {
        facts.emplace_back("This check is experimental.");
    }
    if (check.verdict != Verdict::fail && !check.claims.empty()) {
        facts.push_back(fmt::format("This tests {}.", whose_encoding(check)));
    }
    if (!facts.empty()) {
        text += wrap(printable(join(facts, " ")), indent);
    }
    const bool explained = in_full || check.verdict != Verdict::pass;
    if (!check.event.empty() && tests_hardware_event(check.experiment) &&
        (explained || check.experiment == Experiment::core_events)) {
        text += wrap(printable(check.event), indent);
    }
    return explained ? text + wrap(printable(check.reason), indent) : text;
}

/// One cause often stops a whole experiment, and is then said once.
std::string skipped_text(const std::vector<const Check*>& checks, const Style& style,
                         bool is_recording) {
    constexpr std::size_t longest_subject = 70;
    std::string text;
    std::vector<std::string_view> said;
    for (const Check* check : checks) {
        if (check->verdict != Verdict::skipped || std::ranges::count(said, check->reason) != 0) {
            continue;
        }
        said.emplace_back(check->reason);
        std::vector<std::string> subjects;
        for (const Check* other : checks) {
            if (other->reason == check->reason) {
                subjects.push_back(subject_of(*other, is_recording));
            }
        }
        std::string subject = join(subjects, "; ");
        subject = subject.size() > longest_subject ? counted(subjects.size(), "check") : subject;
        text += fmt::format("  {}{}{}\n{}", label_of(Verdict::skipped, style),
                            subject.empty() ? "" : " ", subject,
                            wrap(printable(check->reason), indent));
    }
    return text;
}

std::string checks_text(const Result& result, const Style& style, bool verbose) {
    const bool is_recording = result.trials.empty();
    std::string text;
    for (auto first = result.checks.begin(); first != result.checks.end();) {
        std::vector<const Check*> group;
        const Experiment experiment = first->experiment;
        for (; first != result.checks.end() && first->experiment == experiment; ++first) {
            group.push_back(&*first);
        }
        text += fmt::format("\n{}\n", style.paint(Tone::strong, title_of(experiment)));
        const bool in_full = verbose || group.size() <= few_checks;
        const bool all_passed =
            std::ranges::count(group, Verdict::pass, &Check::verdict) == std::ssize(group);
        if (experiment == Experiment::event_response) {
            text += response_text(group);
        } else if (experiment == Experiment::disputed) {
            text += disputes_text(group);
        } else if (experiment == Experiment::placement && all_passed && !in_full) {
            text += fmt::format("  {} all {} pairs of socket and node\n",
                                label_of(Verdict::pass, style), group.size());
        } else {
            for (const Check* check : group) {
                text += check->verdict == Verdict::skipped
                            ? ""
                            : check_text(*check, style, is_recording, in_full);
            }
        }
        text += skipped_text(group, style, is_recording);
    }
    return text;
}

std::string amount_of(const Total& total) {
    const double hundredths = std::round(total.value * 100);
    const bool whole = total.unit.empty() || total.unit == "ns";
    return whole ? grouped(total.value)
                 : fmt::format("{}.{:02.0f}", grouped(std::floor(hundredths / 100)),
                               std::fmod(hundredths, 100));
}

std::string total_line(const Total& total, std::string_view what) {
    const bool in_lines = total.bytes && total.unit.empty() && *total.bytes < 1e19;
    const std::string size =
        in_lines ? fmt::format(" = {}", format_size(static_cast<std::uint64_t>(*total.bytes))) : "";
    return fmt::format("{:>18} {:<4} {}{}{}\n", amount_of(total), printable(total.unit),
                       printable(what), size, total.estimated ? " (estimated)" : "");
}

std::string totals_text(const Result& result, const Style& style, bool verbose) {
    constexpr std::size_t most_scopes = 8;
    std::string text =
        fmt::format("\n{}\n", style.paint(Tone::strong, "Totals over boxes and intervals"));
    std::map<std::pair<std::string_view, std::string_view>, std::vector<const Total*>> parts;
    for (const Total& total : result.totals) {
        if (!total.scope.empty()) {
            parts[{total.event, total.unit}].push_back(&total);
        }
    }
    for (const Total& total : result.totals) {
        if (!total.scope.empty()) {
            continue;
        }
        text += total_line(total, total.event);
        const std::vector<const Total*>& own = parts[{total.event, total.unit}];
        if (own.size() > 1 && (verbose || own.size() <= most_scopes)) {
            for (const Total* part : own) {
                text += total_line(*part, "  " + part->scope);
            }
        }
    }
    return text;
}

std::string entries_text(const Result& result) {
    std::vector<std::string> parts;
    for (const auto& [source, entries] : tested_entries(result)) {
        parts.push_back(fmt::format("{} of {}", entries, to_string(source)));
    }
    const std::size_t total = result.entries_tested.value_or(0);
    return total == 0 ? "No table entry was tested."
                      : fmt::format("Tested {} table {}: {}.", total,
                                    total == 1 ? "entry" : "entries", join(parts, ", "));
}

std::string heading(const Result& result, const Style& style) {
    const Identity& identity = result.identity;
    std::vector<std::string> facts;
    const auto add = [&facts](std::string_view label, const std::string& value) {
        if (!value.empty()) {
            facts.push_back(fmt::format("{}{}", label, value));
        }
    };
    add("", identity.host);
    add("", identity.cpu ? describe(*identity.cpu) : "");
    add("", identity.sockets.empty() ? "" : counted(identity.sockets.size(), "socket"));
    add("", identity.nodes.empty() ? "" : counted(identity.nodes.size(), "node"));
    add("microcode ", identity.microcode);
    add("Linux ", identity.kernel);
    add("", identity.time);
    add("", result.trials.empty() ? counted(result.counts.size(), "row") + " of perf stat" : "");
    return fmt::format("{}\n{}", style.paint(Tone::strong, printable(result.file)),
                       wrap(printable(join(facts, ", ")), "  "));
}

} // namespace

std::string result_text(const Result& result, const Style& style, bool verbose) {
    std::string text = heading(result, style);
    const bool has_ratio = std::ranges::any_of(result.checks, [](const Check& check) {
        return check.ratio && check.experiment == Experiment::offcore_uncore;
    });
    if (!result.totals.empty() && (verbose || !has_ratio)) {
        text += totals_text(result, style, verbose);
    }
    text += checks_text(result, style, verbose);
    text += result.notes.empty() ? "" : "\n";
    for (const std::string& note : result.notes) {
        text += wrap(printable(note), "Note: ");
    }
    return result.entries_tested ? text + "\n" + wrap(entries_text(result)) : text;
}

std::string summary_text(const std::vector<Result>& results) {
    constexpr std::array<std::string_view, 4> words{"passed", "failed", "inconclusive", "skipped"};
    std::array<std::size_t, words.size()> tally{};
    for (const Result& result : results) {
        for (const Check& check : result.checks) {
            const bool only_shows =
                (check.experiment == Experiment::event_response && check.measured) ||
                (!check.responses.empty() && check.verdict == Verdict::inconclusive);
            tally.at(static_cast<std::size_t>(check.verdict)) += only_shows ? 0 : 1;
        }
    }
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < words.size(); ++index) {
        if (tally.at(index) != 0) {
            parts.push_back(fmt::format("{} {}", tally.at(index), words.at(index)));
        }
    }
    return wrap(fmt::format(
        "{}{}{}", join(parts, ", "), parts.empty() ? "" : ". ",
        outcome_of(results) == Outcome::undecided ? "No hardware event passed or failed." : ""));
}

} // namespace evcheck
