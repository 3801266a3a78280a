#include "eventdb/support/atomic_file.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/error.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

namespace evcheck {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& path, int error) {
    throw FileError({path}, "cannot write: " + errno_text(error));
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

    void write(std::string_view content) const {
        std::error_code error;
        if (target_.has_parent_path()) {
            fs::create_directories(target_.parent_path(), error);
        }
        const Descriptor file(::open(path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
        if (!file.is_open()) {
            fail(target_, error ? error.value() : errno);
        }
        while (!content.empty()) {
            const ssize_t written = ::write(file.get(), content.data(), content.size());
            if (written < 0 && errno != EINTR) {
                fail(target_, errno);
            }
            content.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
        }
        if (::fsync(file.get()) != 0) {
            fail(target_, errno);
        }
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
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status) && !fs::is_symlink(status)) {
        throw FileError({path}, "cannot write: it is not a regular file");
    }
    const Draft draft(path);
    draft.write(content);
    if (std::rename(draft.path(), path.c_str()) != 0) {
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
