// All that the user's paths hold: tables, and files of groups or presets.
#pragma once

#include "eventdb/derived/load_sheets.hpp"
#include "eventdb/loaders/table_files.hpp"

namespace evcheck::loaders {

struct InputFiles : TableFiles {
    std::vector<derived::SheetPath> sheets;
};

/// Throws as find_table_files does.
InputFiles find_input_files(const LoadRequest& request);

} // namespace evcheck::loaders
