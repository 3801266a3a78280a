#include "experiments/judge/recording.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/identity.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::string_view no_dram_event =
    "nothing to compare: no event here is known to count DRAM reads";

/// A memory controller in the file that this CPU lacks, or empty. The core's events would then be
/// misread too.
std::string foreign_pmu(const std::vector<RecordedRow>& rows, const CpuId& cpu) {
    for (const RecordedRow& row : rows) {
        const RecordedEvent& event = *row.event;
        if (event.traffic == Traffic::reads && !event.raw &&
            std::ranges::count(builtin_pmus(cpu), event.pmu, &Pmu::name) == 0) {
            return event.pmu;
        }
    }
    return "";
}

Check nothing_to_compare(const std::vector<Interval>& intervals, const RecordingContext& context) {
    const bool has_controllers = !std::ranges::all_of(
        intervals, [](const Interval& interval) { return interval.controllers.empty(); });
    const bool has_core = !std::ranges::all_of(
        intervals, [](const Interval& interval) { return interval.core.empty(); });
    Check check{Experiment::offcore_uncore};
    if (has_controllers) {
        check.reason = "nothing to compare: the file has only the memory controllers' reads; also "
                       "record a core event that counts DRAM reads, or give --expect-reads";
    } else if (has_core) {
        check.reason = "nothing to compare: the file has only the core's DRAM reads; also record "
                       "the memory controllers' reads";
    } else {
        check.reason = no_dram_event;
    }
    if (context.cpu_is_assumed) {
        check.reason += "; if the file is from another machine, name its CPU with --cpu";
    } else if (context.recipe == nullptr) {
        check.reason += fmt::format("; there is no recipe for {}", describe(context.cpu));
    }
    return check;
}

std::string command_to_record(const Recipe& recipe) {
    // A core has two offcore registers.
    if (recipe.local.specs.size() + recipe.remote.specs.size() > 2) {
        return "All of this CPU's DRAM reads take more offcore events than a core counts at once; "
               "'evcheck run --only offcore-uncore' measures them in passes.";
    }
    std::string command = "perf stat -a";
    for (const EventSum* sum : {&recipe.controllers, &recipe.local, &recipe.remote}) {
        for (const std::string& spec : sum->specs) {
            command += " -e " + shell_quote(spec);
        }
    }
    return fmt::format("For a verdict, run this as root on a quiet machine: {} -- evcheck bench "
                       "triad --size 4GiB --runs 20",
                       command);
}

} // namespace

RecordingJudge::RecordingJudge(const RecordingContext& context)
    : context_(context), tables_(table_versions(context.database, context.cpu)) {
    if (context.recipe != nullptr) {
        dram_.emplace(*context.recipe, context.database, context.cpu);
    }
}

void RecordingJudge::judge(Result& result, bool has_passing_twin) const {
    const RecordingContext& context = context_;
    const DramEvents* events = dram_ ? &*dram_ : nullptr;
    const RecordedRows rows(result, context, events);
    const std::vector<Interval> intervals = intervals_of(rows.rows(), events);

    result.totals = rows.totals();
    std::vector<std::string> notes = rows.notes();
    result.checks.clear();
    const std::string foreign =
        context.recipe != nullptr ? foreign_pmu(rows.rows(), context.cpu) : "";
    if (context.recipe != nullptr && foreign.empty()) {
        result.checks = compare_core_with_uncore(
            intervals, *context.recipe,
            RecordedCoverage(result, rows.rows(), context.recipe, has_passing_twin));
    }
    if (!result.checks.empty() &&
        std::ranges::count(result.checks, Verdict::inconclusive, &Check::verdict) ==
            std::ssize(result.checks)) {
        notes.push_back(command_to_record(*context.recipe));
    }
    if (!result.checks.empty() && context.cpu_is_assumed) {
        notes.push_back(
            fmt::format("The events were read as those of this machine, {}. If the file "
                        "is from another, name its CPU with --cpu.",
                        describe(context.cpu)));
    }
    if (!result.checks.empty() && !context.recipe->experimental.empty()) {
        notes.push_back(
            fmt::format("The recipe is experimental: {}.", context.recipe->experimental));
    }
    if (!result.checks.empty() || !context.cpu_is_assumed) {
        result.identity.cpu = context.cpu;
        result.identity.tables = tables_;
    }
    for (const ExpectedReads& expected : result.expected_reads) {
        const Recipe* recipe = context.cpu_is_assumed ? nullptr : context.recipe;
        result.checks.push_back(
            compare_with_expected(intervals, expected, recipe,
                                  RecordedCoverage(result, rows.rows(), recipe, has_passing_twin)));
    }
    if (result.checks.empty()) {
        result.checks.push_back(nothing_to_compare(intervals, context));
        if (!foreign.empty()) {
            result.checks.back().reason = fmt::format(
                "the file has counts of {}, which {} lacks; name the file's CPU with --cpu",
                foreign, describe(context.cpu));
        }
    }
    for (std::string& note : notes) {
        if (std::ranges::find(result.notes, note) == result.notes.end()) {
            result.notes.push_back(std::move(note));
        }
    }
}

void judge_recording(Result& result, const RecordingContext& context) {
    RecordingJudge(context).judge(result);
}

bool is_about_other_events(const Result& result) {
    return result.checks.size() == 1 && result.checks.front().reason.starts_with(no_dram_event);
}

} // namespace evcheck
