#include "results/report/bug_measurements.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "results/report/matrix.hpp"
#include "results/response_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::size_t most_measurements = 8;

/// "6.1.0" of "6.1.0-13-alice": the rest can name whoever built it.
std::string public_kernel_version(const std::string& release) {
    return release.substr(0, release.find_first_not_of("0123456789."));
}

std::string measurement_text(const Measurement& measurement) {
    const auto [result, check] = measurement;
    std::string text = check->reason + (check->reason.ends_with('.') ? "" : ".");
    if (check->measured && check->reference && !contains(text, grouped(*check->reference))) {
        text += fmt::format(" It counted {}, against {}.", grouped(*check->measured),
                            grouped(*check->reference));
    }
    if (check->ratio && check->tolerance) {
        text += fmt::format(" The count is {:.5f} times {} (tolerance {}).", *check->ratio,
                            reference_name(*check), percent(*check->tolerance));
    }
    if (check->verdict != Verdict::fail && !check->claims.empty()) { // a failure's reason says so
        text +=
            fmt::format(" This tests {}{}.", whose_encoding(*check),
                        check->experiment == Experiment::disputed ? " of " + check->quantity : "");
    }
    if (check->socket && check->node) {
        text += fmt::format(" The workload ran on socket {}, with its memory on node {}.",
                            *check->socket, *check->node);
    }
    text += check->event.empty() ? " Counted" : " Counted as " + check->event;
    text += " on " + model_name(result->cpu);
    if (const std::string kernel = public_kernel_version(result->kernel); !kernel.empty()) {
        text += ", Linux " + kernel;
    }
    if (!result->microcode.empty()) {
        text += ", microcode " + result->microcode;
    }
    return text + (result->host.empty() ? "; from saved output of perf stat." : ".");
}

void add_command_to_repeat(const Check& check, Letter& letter) {
    const Experiment experiment = check.experiment;
    if (experiment == Experiment::event_response || experiment == Experiment::expected_traffic) {
        return; // these take the user's own events and workload
    }
    letter.paragraph("To measure this on an affected machine, as root:");
    letter.command({"evcheck", "run",
                    experiment == Experiment::disputed
                        ? "--disputed"
                        : fmt::format("--only {}", to_string(experiment))});
}

} // namespace

void add_measurements(const BugCase& bug, Letter& letter) {
    // A fleet repeats one measurement many times.
    std::vector<std::pair<Measurement, std::size_t>> kinds;
    for (const Measurement& item : bug.measurements) {
        const auto same = std::ranges::find_if(kinds, [&](const auto& kind) {
            const Check& check = *kind.first.check;
            return check.verdict == item.check->verdict && check.event == item.check->event &&
                   check.experiment == item.check->experiment &&
                   check.against == item.check->against &&
                   kind.first.result->cpu == item.result->cpu;
        });
        if (same != kinds.end()) {
            ++same->second;
        } else if (kinds.size() < most_measurements) {
            kinds.emplace_back(item, 0);
        }
    }
    if (!kinds.empty()) {
        letter.heading("Measurements");
    }
    for (const auto& [item, more] : kinds) {
        std::string text = measurement_text(item);
        if (more > 0) {
            text += fmt::format(" {} gave the same verdict.", counted(more, "further check"));
        }
        const Verdict verdict = item.check->verdict;
        letter.item(verdict == Verdict::fail   ? "Failed"
                    : verdict == Verdict::pass ? "Passed"
                                               : "Inconclusive",
                    std::move(text));
    }
    if (!kinds.empty()) {
        add_command_to_repeat(*kinds.front().first.check, letter);
    }
}

} // namespace evcheck
