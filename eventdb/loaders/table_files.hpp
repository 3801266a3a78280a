// From the paths that the user gives to the files that must be read.
#pragma once

#include "eventdb/loaders/table_builder.hpp"
#include "eventdb/support/text_file.hpp"

namespace evcheck::loaders {

struct TableFile {
    TableOrigin origin;              // with CPUs only if a map file lists it
    std::optional<TextFile> content; // if it had to be read already
    std::string folder;         // the folder that was searched for it, if that is how it was found
    bool is_uncore = false;     // known to hold no core event
    bool must_name_cpu = false; // lies in a repository beside mapped tables, so is not for --cpu
    bool is_unneeded = false;   // stands for the folder's tables that the request does not need
    std::optional<LoadProblem> problem; // if the file is a map, and this row of it leads nowhere
    bool is_core = false;               // known to hold no uncore event
};

struct TableFiles {
    std::vector<TableFile> files;
    std::vector<std::string> notes;
};

/// A libpfm4 tree is one TableFile, with the path of its lib/ folder. Throws FileError for a path
/// that is missing or holds nothing, and for a malformed map file.
TableFiles find_table_files(const LoadRequest& request);

} // namespace evcheck::loaders
