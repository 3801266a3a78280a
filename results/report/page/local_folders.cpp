#include "results/report/page/local_folders.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::page {
namespace {

constexpr std::string_view around_a_path = " \t\n'\"`=(),;";

} // namespace

std::string file_name_of(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

LocalFolders::LocalFolders() {
    for (const std::string_view homes : {"/home/", "/Users/", "/root/"}) {
        folders_in_start_.emplace(homes, homes.size());
    }
}

void LocalFolders::add_folders_of(std::string_view file) {
    // These are the same on every machine, and advice names them.
    if (file.starts_with("/sys/") || file.starts_with("/proc/") || !contains(file, "/")) {
        return;
    }
    if (!file.starts_with('/')) {
        // A relative folder alone could as well be a PMU, as in "cpu/".
        folders_in_start_.emplace(file, file.rfind('/') + 1);
        return;
    }
    for (std::size_t slash = file.rfind('/'); slash > 0; slash = file.rfind('/', slash - 1)) {
        if (!folders_in_start_.emplace(file.substr(0, slash + 1), slash + 1).second) {
            break;
        }
    }
}

std::pair<std::size_t, std::size_t> LocalFolders::known_start(std::string_view text) const {
    for (auto after = folders_in_start_.upper_bound(text); after != folders_in_start_.begin();
         after = folders_in_start_.upper_bound(text)) {
        const auto& [start, folders] = *std::prev(after);
        if (text.starts_with(start)) {
            return {start.size(), folders};
        }
        text = {text.begin(), std::ranges::mismatch(text, start).in1};
    }
    return {0, 0};
}

std::string LocalFolders::removed_from(std::string_view text) const {
    std::string kept;
    while (contains(text, "/")) {
        const auto [known, folders] = known_start(text);
        const std::size_t end = std::min(text.find_first_of(around_a_path, known), text.size() - 1);
        const std::string_view word = text.substr(folders, std::max(end + 1, folders) - folders);
        kept += known == 0 ? std::string(word) : "…/" + file_name_of(word);
        text.remove_prefix(end + 1);
    }
    return kept.append(text);
}

} // namespace evcheck::page
