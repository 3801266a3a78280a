#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/identity.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/judge/recorded_traffic.hpp"
#include "microbench/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

Check compare_with_expected(const std::vector<Interval>& intervals, const ExpectedReads& expected,
                            const Recipe* recipe) {
    Check check{Experiment::expected_traffic};
    check.quantity = "DRAM reads";
    check.node = expected.socket;
    check.against = Party::workload;
    check.tolerance = recipe != nullptr ? recipe->tolerance : default_tolerance;
    const Range lines{expected.bytes.low / cache_line_bytes,
                      expected.bytes.high / cache_line_bytes};
    TrafficComparison comparison;
    double measured = 0;
    for (const Interval& interval : intervals) {
        if (interval.controllers.empty()) {
            check.reason = "the file has no count of the memory controllers' reads, such as "
                           "uncore_imc/cas_count_read/";
            return check;
        }
        measured += interval.controllers.lines(expected.socket);
        if (comparison.doubt.empty()) {
            comparison.doubt = interval.controllers.doubt(expected.socket);
        }
        if (comparison.may_be_low.empty()) {
            comparison.may_be_low =
                missing_boxes(interval.controllers, expected.socket,
                              lines.low / static_cast<double>(intervals.size()), recipe);
        }
    }
    if (comparison.doubt.empty() && std::max(measured, lines.high) < least_lines) {
        comparison.doubt = "that is too little traffic to stand out from the background";
    }
    comparison.samples = {{measured, std::clamp(measured, lines.low, lines.high)}};
    check.expected = lines;
    decide(check, comparison);

    const auto mebibytes = [](double count) {
        return grouped(count * cache_line_bytes / (1 << 20));
    };
    check.reason +=
        fmt::format("; in MiB, {} against {}", mebibytes(measured), mebibytes(*check.reference));
    return check;
}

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
        check.reason = "nothing to compare: the memory controllers' reads need a core event that "
                       "counts DRAM reads beside them, or --expect-reads";
    } else if (has_core) {
        check.reason = "nothing to compare: the core's DRAM reads need the memory controllers' "
                       "reads beside them";
    } else {
        check.reason = "nothing to compare: no event here is known to count DRAM reads";
    }
    if (context.cpu_is_assumed) {
        check.reason += "; if the file is from another machine, name its CPU with --cpu";
    } else if (context.recipe == nullptr) {
        check.reason += fmt::format("; there is no recipe for {}", describe(context.cpu));
    }
    return check;
}

} // namespace

void judge_recording(Result& result, const RecordingContext& context) {
    std::optional<DramEvents> dram;
    if (context.recipe != nullptr) {
        dram.emplace(*context.recipe, context.database, context.cpu);
    }
    const DramEvents* events = dram ? &*dram : nullptr;
    const RecordedRows rows(result, context, events);
    const std::vector<Interval> intervals = intervals_of(rows.rows(), events);

    result.totals = rows.totals();
    std::vector<std::string> notes = rows.notes();
    result.checks.clear();
    const std::string foreign =
        context.recipe != nullptr ? foreign_pmu(rows.rows(), context.cpu) : "";
    if (context.recipe != nullptr && foreign.empty()) {
        result.checks = compare_core_with_uncore(intervals, *context.recipe);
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
        result.identity.tables = table_versions(context.database, context.cpu);
    }
    for (const ExpectedReads& expected : result.expected_reads) {
        result.checks.push_back(compare_with_expected(
            intervals, expected, context.cpu_is_assumed ? nullptr : context.recipe));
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

} // namespace evcheck
