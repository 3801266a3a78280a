// Scratch files, and the real program run apart from the user's own settings.
#pragma once

#include "eventdb/support/process.hpp"

#include <string_view>

namespace evcheck::test {

class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    std::string path(const std::string& relative = "") const;
    /// Creates the file and its folders, and returns its path.
    std::string write(const std::string& relative, std::string_view content) const;

private:
    std::string path_;
};

/// The bytes of a file.
std::string read_file(const std::string& path);

/// Runs build/evcheck with no fetched tables and none of its variables set, unless `options` says
/// so.
ProcessResult run_evcheck(std::vector<std::string> arguments, ProcessOptions options = {});

/// Writes a shared machine description, such as "westmere-ex-4s", into `folder` as a sysfs tree and
/// returns the tree's root. Check has_shared() first.
std::string expand_machine(const std::string& name, const TempDir& folder);

} // namespace evcheck::test
