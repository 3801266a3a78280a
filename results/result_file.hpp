// Results on disk.
#pragma once

#include "eventdb/support/text_file.hpp"
#include "experiments/result.hpp"

namespace evcheck {

/// Writes the result under a new name in `folder`, and sets Result::file. Throws FileError.
void save_new_result(Result& result, const std::string& folder);

/// Replaces Result::file, atomically. Throws FileError.
void save_result(const Result& result);

/// A saved result or perf's output, told apart by content. Throws FileError.
std::vector<Result> read_results(const TextFile& file);

/// The JSON that `run` and `judge` print.
std::string results_json_text(const std::vector<Result>& results, std::string_view command);

} // namespace evcheck
