// Reads what perf stat printed: text, CSV or JSON, in any aggregation and locale.
#pragma once

#include "eventdb/support/error.hpp"
#include "eventdb/support/text_file.hpp"
#include "experiments/result.hpp"

namespace evcheck {

/// More rows than this in one file are refused.
inline constexpr std::size_t max_perf_rows = 200'000;

/// The file has no row of counts at all.
class NoPerfCounts : public FileError {
public:
    using FileError::FileError;
};

/// One result, not yet judged, for each run of perf in the file. Lines of prose are passed over
/// and listed in a note. Throws FileError for a damaged row, an ambiguous number, or a file without
/// counts.
std::vector<Result> import_perf_stat(const TextFile& file);

} // namespace evcheck
