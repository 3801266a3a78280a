// Keeps the folders of the machine that made a report out of its text.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace evcheck::page {

/// The last part of a path.
std::string file_name_of(std::string_view path);

class LocalFolders {
public:
    /// Starts with the usual places of home folders.
    LocalFolders();

    void add_folders_of(std::string_view file);
    /// Of each path that starts in one of the folders, only "…/" and the name are left.
    std::string removed_from(std::string_view text) const;

private:
    /// The length of the longest known beginning of `text`, and how much of that is folders.
    std::pair<std::size_t, std::size_t> known_start(std::string_view text) const;

    std::map<std::string, std::size_t, std::less<>> folders_in_start_;
};

} // namespace evcheck::page
