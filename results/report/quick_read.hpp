// The quick way to read the saved results of a fleet, of which there may be thousands.
#pragma once

#include "experiments/result.hpp"
#include "results/report/saved_result.hpp"

namespace evcheck {

/// At most one member is set, and neither for a document that is no plain JSON or has no raw data.
struct QuickRead {
    std::optional<SavedResult> result; // if the document is one result and nothing else
    std::optional<TextFile> rest;      // else the document, with empty lists for the raw data
};

/// Skips the raw counts unread: they are most of a result, and no report shows them. Throws
/// FileError for a bad value.
QuickRead read_quickly(const TextFile& file);

/// What a report keeps of a result that was read from `file`.
SavedResult saved_result_of(Result result, const std::string& file);

} // namespace evcheck
