#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/support/json.hpp"
#include "experiments/check.hpp"

namespace evcheck {

/// What one run, or one judged recording, says.
struct SavedResult {
    std::string file;
    std::string host; // empty for a recording
    std::optional<CpuId> cpu;
    std::string time;
    std::string kernel;
    std::string microcode;
    std::string tables; // "intel 23, libpfm 4.13.0"
    std::string version;
    bool interrupted = false;
    std::vector<Check> checks;

    /// The host, or else the file's name.
    std::string label() const;
};

/// None if neither `run` nor `judge` wrote the document. Throws FileError.
std::vector<SavedResult> read_saved_results(const Json& document, const std::string& file);

} // namespace evcheck
