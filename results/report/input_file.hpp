// One file of a report's input.
#pragma once

#include "results/report/inputs.hpp"

namespace evcheck {

struct InputPath {
    std::string path;
    /// Found in a folder, where files of other kinds may lie too; not named by the user.
    bool was_found = false;
};

/// The inputs of this file alone. Safe to call from several threads.
ReportInputs read_input_file(const InputPath& input);

} // namespace evcheck
