// The quick way to read the saved results of a fleet, of which there may be thousands.
#pragma once

#include "experiments/result.hpp"
#include "results/report/saved_result.hpp"

#include <variant>

namespace evcheck {

/// The result, if the file is one result and nothing else; or else the document. The raw counts
/// must be valid JSON, but may be left out: they are most of a result, and no report shows them.
/// Throws FileError.
std::variant<SavedResult, Json> read_for_report(const TextFile& file);

/// What a report keeps of a result that was read from `file`.
SavedResult saved_result_of(Result result, const std::string& file);

} // namespace evcheck
