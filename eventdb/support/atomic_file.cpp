#include "eventdb/support/atomic_file.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/error.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <tuple>

namespace evcheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& path, int error) {
    throw FileError({path}, "cannot write: " + errno_text(error));
}

void write_whole(const Descriptor& file, std::string_view content, const std::string& path) {
    const auto size = static_cast<off_t>(content.size());
    while (!content.empty()) {
        const ssize_t written = ::write(file.get(), content.data(), content.size());
        if (written < 0 && errno != EINTR) {
            fail(path, errno);
        }
        content.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
    if (::ftruncate(file.get(), size) != 0 || ::fsync(file.get()) != 0) {
        fail(path, errno);
    }
}

/// Where a chain of symbolic links ends, even if no file is there yet.
fs::path link_target(fs::path path) {
    constexpr unsigned most_links = 40;
    std::error_code error;
    for (unsigned links = 0; fs::is_symlink(path, error); ++links) {
        const fs::path next = fs::read_symlink(path, error);
        if (error || links == most_links) {
            fail(path, error ? error.value() : ELOOP);
        }
        path = path.parent_path() / next;
    }
    return path;
}

/// A hidden file beside the target, removed unless it was renamed.
class Draft {
public:
    explicit Draft(const fs::path& target)
        : target_(target),
          path_(target.parent_path() / fmt::format(".evcheck-{:08x}.tmp", std::random_device{}())) {
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() { ::unlink(path_.c_str()); }

    const char* path() const { return path_.c_str(); }

    /// With the owner and mode of `old`, if there is one.
    void write(std::string_view content, const struct stat* old = nullptr) const {
        std::error_code error;
        if (target_.has_parent_path()) {
            fs::create_directories(target_.parent_path(), error);
        }
        const Descriptor file(::open(path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (!file.is_open()) {
            fail(target_, error ? error.value() : errno);
        }
        if (old != nullptr) {
            // Only root may give a file away, and some file systems keep neither.
            std::ignore = ::fchown(file.get(), old->st_uid, old->st_gid) == 0 ||
                          ::fchown(file.get(), static_cast<uid_t>(-1), old->st_gid) == 0;
            ::fchmod(file.get(), old->st_mode & 07777);
        }
        write_whole(file, content, target_);
    }

private:
    fs::path target_;
    fs::path path_;
};

/// link() is the one no-replace operation that NFS has; FAT and some FUSE mounts lack it.
bool place_unless_taken(const Draft& draft, const fs::path& path) {
    if (::link(draft.path(), path.c_str()) == 0 ||
        (errno != EEXIST &&
         ::renameat2(AT_FDCWD, draft.path(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0)) {
        return true;
    }
    if (errno != EEXIST) {
        fail(path, errno);
    }
    return false;
}

} // namespace

void write_file_atomically(const std::string& path, std::string_view content) {
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        throw FileError({path}, "cannot write: it is not a regular file");
    }
    const fs::path target = link_target(path);
    const Draft draft(target);
    draft.write(content, exists ? &old : nullptr);
    if (exists && old.st_nlink > 1) {
        // A rename would part it from its other names. The draft has shown that there is room.
        ::unlink(draft.path());
        const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
        if (!file.is_open()) {
            fail(path, errno);
        }
        write_whole(file, content, path);
    } else if (std::rename(draft.path(), target.c_str()) != 0) {
        fail(path, errno);
    }
}

std::string write_new_file(const std::string& path, std::string_view content) {
    const fs::path wanted(path);
    const Draft draft(wanted);
    draft.write(content);
    fs::path candidate = wanted;
    for (unsigned number = 2; !place_unless_taken(draft, candidate); ++number) {
        candidate.replace_filename(
            fmt::format("{}-{}{}", wanted.stem().string(), number, wanted.extension().string()));
    }
    return candidate;
}

} // namespace evcheck
