#include "eventdb/support/mapped_text.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/environment.hpp"
#include "eventdb/support/text_file.hpp"

#include <fcntl.h>
#include <simdjson.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <span>
#include <utility>

namespace evcheck {

namespace {

/// The thread's largest mapping that is out of use. The kernel clears each page of a new one.
struct SpareMapping {
    SpareMapping() = default;
    SpareMapping(const SpareMapping&) = delete;
    SpareMapping& operator=(const SpareMapping&) = delete;
    ~SpareMapping() { ::munmap(pages.data(), pages.size()); }

    std::span<char> pages;
};

thread_local SpareMapping spare_mapping;

constexpr std::size_t page_bytes = 4096;

/// Empty if there is no memory.
std::span<char> pages_for(std::size_t bytes) {
    constexpr std::size_t huge_page = 512 * page_bytes;
    if (spare_mapping.pages.size() >= bytes) {
        return std::exchange(spare_mapping.pages, {});
    }
    // Clearing one huge page costs less than mapping a quarter of it in small ones.
    const bool is_huge = bytes >= huge_page / 4;
    const std::size_t size = is_huge ? (bytes / huge_page + 1) * huge_page : bytes;
    void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | (is_huge ? 0 : MAP_POPULATE), -1, 0);
    if (start == MAP_FAILED) {
        return {};
    }
    if (is_huge) {
        ::madvise(start, size, MADV_HUGEPAGE);
    }
    return {static_cast<char*>(start), size};
}

} // namespace

void MappedText::Unmap::operator()(void* start) const {
    std::span pages(static_cast<char*>(start), size);
    if (size > spare_mapping.pages.size()) {
        std::swap(pages, spare_mapping.pages);
    }
    ::munmap(pages.data(), pages.size());
}

std::optional<MappedText> MappedText::open(const std::string& path) {
    constexpr std::size_t worth_mapping = 16 * page_bytes;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    const auto size =
        ::fstat(file.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
    if (size < worth_mapping || size > max_file_bytes) {
        return std::nullopt;
    }
    // A mapping of the file itself would raise SIGBUS if the file were cut short.
    const std::span<char> pages = pages_for(size + simdjson::SIMDJSON_PADDING);
    if (pages.empty()) {
        return std::nullopt;
    }
    MappedText mapped(path, pages.data(), size, pages.size());
    if (::read(file.get(), pages.data(), pages.size()) != status.st_size) {
        return std::nullopt;
    }
    const std::string_view text = mapped.content().text;
    if (text.starts_with('\xef') || text.find('\0') != std::string_view::npos ||
        text.find('\r') != std::string_view::npos || !is_utf8(text)) {
        return std::nullopt;
    }
    return mapped;
}

} // namespace evcheck
