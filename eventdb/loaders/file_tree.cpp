#include "eventdb/loaders/file_tree.hpp"

#include "eventdb/support/error.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <tuple>

namespace evcheck::loaders {

bool is_folder(const fs::path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored);
}

bool is_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

fs::path resolved(const fs::path& path) {
    std::error_code error;
    fs::path real = fs::canonical(path, error);
    return error ? path : real;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code error;
    const fs::directory_iterator listing(folder, error);
    if (error) {
        throw FileError({folder}, "cannot list: " + error.message());
    }
    std::vector<fs::path> entries(fs::begin(listing), fs::end(listing));
    std::erase_if(entries, [](auto& entry) { return entry.filename().native().starts_with('.'); });
    std::ranges::sort(entries);
    return entries;
}

TextFile read_table(const std::string& path) {
    if (path != "-" && is_file(path)) {
        return read_text_file(path);
    }
    const auto identity = [&] {
        struct stat status{};
        const int failed =
            path == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
        return std::tuple(failed, status.st_dev, status.st_ino, status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec);
    };
    static std::mutex mutex;
    static std::map<decltype(identity()), TextFile> drained;
    const std::lock_guard lock(mutex);
    if (const auto earlier = drained.find(identity()); earlier != drained.end()) {
        return earlier->second;
    }
    TextFile content = read_text_file(path);
    return drained[identity()] = std::move(content);
}

std::string RealPaths::of(const fs::path& path) {
    if (std::error_code ignored; !fs::is_regular_file(fs::symlink_status(path, ignored))) {
        return resolved(path);
    }
    const auto [folder, is_new] = folders_.try_emplace(path.parent_path());
    if (is_new) {
        folder->second = resolved(path.parent_path() / ".");
    }
    return folder->second / path.filename();
}

} // namespace evcheck::loaders
