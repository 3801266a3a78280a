// Judges perf's output.
#pragma once

#include "experiments/judge/recorded_coverage.hpp"

namespace evcheck {

/// judge_recording() for many runs of one CPU. What the context refers to must outlive it.
class RecordingJudge {
public:
    /// Throws FileError for a recipe whose events the CPU lacks.
    explicit RecordingJudge(const RecordingContext& context);

    /// `has_passing_twin`: another run in the file, of the same likeness_of(), passed.
    void judge(Result& result, bool has_passing_twin = false) const;

private:
    RecordingContext context_;
    std::optional<DramEvents> dram_;
    std::vector<TableInUse> tables_;
};

/// Whether the judged output has no event that counts DRAM reads, and so is not about them.
bool is_about_other_events(const Result& result);

std::vector<Check> compare_core_with_uncore(const std::vector<Interval>& intervals,
                                            const Recipe& recipe, const RecordedCoverage& coverage);

/// `recipe` may be null.
Check compare_with_expected(const std::vector<Interval>& intervals, const ExpectedReads& expected,
                            const Recipe* recipe, const RecordedCoverage& coverage);

} // namespace evcheck
