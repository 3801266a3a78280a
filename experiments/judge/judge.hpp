// From counts to verdicts.
#pragma once

#include "eventdb/database.hpp"
#include "experiments/recipe.hpp"
#include "experiments/result.hpp"

namespace evcheck {

/// How the reason of a sound measurement of `run --event` ends.
inline constexpr std::string_view no_known_count =
    "no count is known for this event under this kernel, so this only shows how it responds";

/// Replaces the checks and notes of what `evcheck run` measured. It needs nothing but the result,
/// so the verdicts are the same wherever it is judged.
void judge_trials(Result& result);

/// What perf's output is read with, since it says neither the CPU nor what its events mean.
struct RecordingContext {
    const Database& database;
    const Recipe* recipe = nullptr; // for `cpu`, if there is one
    CpuId cpu;
    bool cpu_is_assumed = false; // the user named none
};

/// Replaces the checks and totals of imported perf output, and adds to its notes. Throws FileError
/// for a recipe whose events the CPU lacks.
void judge_recording(Result& result, const RecordingContext& context);

enum class Outcome { decided, failed, undecided };

/// Undecided if nothing failed and no check of a hardware event passed.
Outcome outcome_of(const std::vector<Result>& results);

} // namespace evcheck
