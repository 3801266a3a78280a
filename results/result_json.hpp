// A result as JSON: the file that `run` saves, and what `run --json` and `judge --json` print.
//
//   {"format": 1, "command": "run" or "judge", "file", "host", "cpu", "microcode", "kernel",
//    "time", "version", "interrupted", "sockets": [{"id", "cpus"}], "nodes": [...],
//    "tables": [{"source", "table", "version"}],
//    "checks": [{"experiment", "verdict", "reason", "quantity", "event", "pmu", "config",
//                "config1", "socket", "node", "measured", "reference", "against", "ratio",
//                "uncertainty", "tolerance", "expected": [low, high], "odd_one_out",
//                "experimental", "sources",
//                "claims": [{"source", "table", "version", "event", "config", "config1", "file",
//                            "line"}]}],
//    "notes", "totals", "trials",
//    "runs": [{"kernel", "cpu", "node", "bytes", "seconds", ...}],
//    "counts": [{"event", "scope", "value", "unit", "state", ...}]}
//
// An identity key that is not known is null; other keys are left out where they do not apply.
// `judge` of several files has all "checks" and "counts" at the top, each with its "file", and one
// document per file under "results".
#pragma once

#include "eventdb/support/json.hpp"
#include "experiments/result.hpp"

namespace evcheck {

Json results_to_json(const std::vector<Result>& results, std::string_view command);

/// Whether `run` or `judge` wrote the document. A plan is no result.
bool holds_results(const Json& document);

/// With the checks as they were saved. Throws FileError, naming `file` and the key at fault.
std::vector<Result> results_from_json(const Json& document, const std::string& file);

} // namespace evcheck
