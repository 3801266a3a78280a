// Memory on a chosen node, and the kernel's word on where it really is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace evcheck {

/// The smallest page of any architecture, and that of x86.
inline constexpr std::size_t page_bytes = 4096;
/// This machine's: Linux on Arm and POWER may have pages of up to 64 KiB.
std::size_t system_page_bytes();

struct PagePlacement {
    std::uint64_t pages = 0;                         // of system_page_bytes() each
    std::map<unsigned, std::uint64_t> pages_on_node; // absent and swapped pages are on none
    std::string unknown_because; // not empty if the kernel would not say where they are

    /// From 0 to 1; nothing if unknown.
    std::optional<double> share_on(unsigned node) const;
    PagePlacement& operator+=(const PagePlacement& other);
};

enum class PageSize { small, huge_if_possible };

/// Fresh pages that nothing has touched.
class Buffer {
public:
    /// Throws MachineError. Where the system forbids binding, as containers do, the pages go to the
    /// node that first touches them; placement() tells.
    Buffer(std::size_t bytes, std::optional<unsigned> node, PageSize page_size);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    std::byte* data() const { return data_; }
    std::size_t size() const { return size_; }

    /// Writes to each page once. With small pages, the first call causes exactly one page fault for
    /// each.
    void touch_pages();

    /// Asks about every page.
    PagePlacement placement() const;

private:
    std::byte* data_ = nullptr;
    std::size_t size_;
};

} // namespace evcheck
