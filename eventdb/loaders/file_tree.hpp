// What the search for tables asks of the file system.
#pragma once

#include "eventdb/support/text_file.hpp"

#include <filesystem>
#include <map>
#include <vector>

namespace evcheck::loaders {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path);
bool is_file(const fs::path& path);
/// Without links and dots; a path that leads nowhere stays as it is.
fs::path resolved(const fs::path& path);
/// Sorted, and without hidden files. Throws FileError.
std::vector<fs::path> entries_of(const fs::path& folder);

/// As read_text_file(), but a pipe gives its text again: one command may load its tables several
/// times.
TextFile read_table(const std::string& path);

/// As resolved(), but resolves each folder only once.
class RealPaths {
public:
    std::string of(const fs::path& path);

private:
    std::map<std::string, fs::path> folders_;
};

} // namespace evcheck::loaders
