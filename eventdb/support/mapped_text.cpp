#include "eventdb/support/mapped_text.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/environment.hpp"
#include "eventdb/support/text_file.hpp"

#include <fcntl.h>
#include <simdjson.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace evcheck {

void MappedText::Unmap::operator()(void* start) const {
    ::munmap(start, size);
}

std::optional<MappedText> MappedText::open(const std::string& path) {
    constexpr std::size_t page = 4096;
    constexpr std::size_t huge_page = 512 * page;
    constexpr std::size_t worth_mapping = 16 * page;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    const auto size =
        ::fstat(file.get(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
    if (size < worth_mapping || size > max_file_bytes) {
        return std::nullopt;
    }
    // A mapping of the file itself would raise SIGBUS if the file were cut short.
    const std::size_t padded = size + simdjson::SIMDJSON_PADDING;
    // Clearing one huge page costs less than mapping a quarter of it in small ones.
    const bool is_huge = padded >= huge_page / 4;
    const std::size_t readable = is_huge ? (padded / huge_page + 1) * huge_page : padded;
    void* start = ::mmap(nullptr, readable, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | (is_huge ? 0 : MAP_POPULATE), -1, 0);
    if (start == MAP_FAILED) {
        return std::nullopt;
    }
    if (is_huge) {
        ::madvise(start, readable, MADV_HUGEPAGE);
    }
    MappedText mapped(path, start, size, readable);
    if (::read(file.get(), start, readable) != status.st_size) {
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
