// The conformance matrix: CPU model by experiment, over the newest verdicts of each host.
#pragma once

#include "results/report/inputs.hpp"

#include <map>

namespace evcheck {

/// Several checks taken together, worst first. Only all of them passing is a pass.
enum class Standing {
    fail,
    inconclusive,
    skipped,
    partial, // some passed and the rest were skipped
    pass,
};

/// "FAIL", "inconclusive", "skipped", "partly skipped", "pass".
std::string_view to_string(Standing standing);
Standing standing_of(Verdict verdict);
Standing combine(Standing a, Standing b);

/// The hosts that came to each standing.
using HostsByStanding = std::map<Standing, std::vector<std::string>>;

struct MatrixRow {
    std::string model;
    std::size_t hosts = 0;              // those without a result too
    std::vector<HostsByStanding> cells; // one for each of Matrix::experiments
};

struct Disagreement {
    std::string model;
    std::string subject; // the experiment, and the event if it is about one
    HostsByStanding sides;
    std::string difference; // what the sides also differ in; empty if nothing recorded does
};

/// A verdict that differs from the one before it on the same host.
struct VerdictChange {
    std::string model;
    std::string subject;
    Standing before = Standing::pass;
    Standing after = Standing::pass;
    std::string cause; // "microcode 0x36 to 0x37"; empty if nothing recorded changed
    std::vector<std::string> hosts;
};

/// Hosts whose last attempt decided no hardware event, or was cut short.
struct UndecidedHosts {
    std::string model;
    std::string state; // "down", "timeout", "skipped", ...
    std::string reason;
    std::vector<std::string> hosts;
};

/// The checks of a result that no later result of the same host has replaced.
struct CurrentResult {
    const SavedResult* result = nullptr;
    std::vector<const Check*> checks;
};

struct Matrix {
    std::vector<Experiment> experiments; // those of hardware events first
    std::vector<MatrixRow> rows;
    std::vector<Disagreement> disagreements;
    std::vector<VerdictChange> changes;
    std::vector<UndecidedHosts> undecided;
    std::vector<CurrentResult> current;
};

/// The matrix points into `inputs`.
Matrix build_matrix(const ReportInputs& inputs);

/// "westmere-ex (GenuineIntel-6-2F)".
std::string model_name(const std::optional<CpuId>& cpu);
/// "offcore-uncore: local DRAM reads by EVENT".
std::string subject_of(const Check& check);
/// subject_of() with the socket and node.
std::string title_of(const Check& check);

} // namespace evcheck
