#include "microbench/buffer.hpp"

#include "microbench/hwloc.hpp"
#include "microbench/machine_error.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

namespace evcheck {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
constexpr std::size_t address_space_bytes = std::size_t{1} << 47;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
    return (value + unit - 1) / unit * unit;
}

[[noreturn]] void cannot_allocate(std::size_t bytes, int error) {
    throw MachineError(
        fmt::format("cannot allocate {} bytes: {}", bytes, std::generic_category().message(error)));
}

// The inaccessible page at each end keeps the kernel from merging the mapping with a neighbour,
// which would blur its line in numa_maps.
void unmap_guarded(std::byte* data, std::size_t bytes) {
    munmap(data - system_page_bytes(),
           round_up(bytes, system_page_bytes()) + 2 * system_page_bytes());
}

std::byte* map_guarded(std::size_t bytes) {
    if (bytes >= address_space_bytes) {
        cannot_allocate(bytes, ENOMEM);
    }
    const std::size_t usable = round_up(bytes, system_page_bytes());
    const std::size_t reserved = usable + huge_page_bytes + 2 * system_page_bytes();
    void* mapping = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        cannot_allocate(bytes, errno);
    }
    auto* start = static_cast<std::byte*>(mapping);
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    const std::size_t lead = round_up(address + system_page_bytes(), huge_page_bytes) - address;
    std::byte* data = start + lead;
    munmap(start, lead - system_page_bytes());
    munmap(data + usable + system_page_bytes(), reserved - lead - usable - system_page_bytes());
    if (mprotect(data, usable, PROT_READ | PROT_WRITE) != 0) {
        const int error = errno;
        unmap_guarded(data, bytes);
        cannot_allocate(bytes, error);
    }
    return data;
}

/// 0 or an errno value.
int bind_to_node(hwloc_topology_t machine, std::byte* data, std::size_t bytes, unsigned id) {
    const hwloc_obj* node = hwloc_get_numanode_obj_by_os_index(machine, id);
    if (node == nullptr) {
        return EINVAL;
    }
    // Unless it is strict, hwloc only states a preference.
    const int flags = HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT;
    return hwloc_set_area_membind(machine, data, bytes, node->nodeset, HWLOC_MEMBIND_BIND, flags) ==
                   0
               ? 0
               : errno;
}

/// 0 or an errno value. Without target nodes, move_pages moves nothing and only reports.
int ask_move_pages(std::byte* data, PagePlacement& placement) {
    constexpr std::uint64_t batch = 4096;
    std::vector<void*> pages(batch);
    std::vector<int> nodes(batch);
    for (std::uint64_t first = 0; first < placement.pages; first += batch) {
        const std::uint64_t count = std::min(batch, placement.pages - first);
        for (std::uint64_t i = 0; i < count; ++i) {
            pages[i] = data + (first + i) * system_page_bytes();
        }
        if (syscall(SYS_move_pages, 0, count, pages.data(), nullptr, nodes.data(), 0) != 0) {
            placement.pages_on_node.clear();
            return errno;
        }
        for (std::uint64_t i = 0; i < count; ++i) {
            if (nodes[i] >= 0) {
                ++placement.pages_on_node[static_cast<unsigned>(nodes[i])];
            }
        }
    }
    return 0;
}

/// Lines are "ADDRESS POLICY ... N0=12 N1=3 ..."; see numa(7).
bool read_numa_maps(const std::byte* data, PagePlacement& placement) {
    const std::string start = fmt::format("{:08x} ", reinterpret_cast<std::uintptr_t>(data));
    std::ifstream maps("/proc/self/numa_maps");
    for (std::string line; std::getline(maps, line);) {
        if (!line.starts_with(start)) {
            continue;
        }
        std::istringstream fields(line);
        for (std::string field; fields >> field;) {
            std::istringstream parts(field);
            char letter = 0;
            unsigned node = 0;
            char equals = 0;
            std::uint64_t pages = 0;
            if (parts >> letter >> node >> equals >> pages && letter == 'N') {
                placement.pages_on_node[node] = pages;
            }
        }
        return true;
    }
    return false;
}

bool kernel_is_built_without_numa() {
    return access("/sys/devices/system/cpu", F_OK) == 0 &&
           access("/sys/devices/system/node", F_OK) != 0;
}

} // namespace

std::size_t system_page_bytes() {
    return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::optional<double> PagePlacement::share_on(unsigned node) const {
    if (!unknown_because.empty() || pages == 0) {
        return std::nullopt;
    }
    const auto found = pages_on_node.find(node);
    return found == pages_on_node.end()
               ? 0.0
               : static_cast<double>(found->second) / static_cast<double>(pages);
}

PagePlacement& PagePlacement::operator+=(const PagePlacement& other) {
    pages += other.pages;
    for (const auto& [node, count] : other.pages_on_node) {
        pages_on_node[node] += count;
    }
    if (unknown_because.empty()) {
        unknown_because = other.unknown_because;
    }
    return *this;
}

Buffer::Buffer(std::size_t bytes, std::optional<unsigned> node, PageSize page_size) : size_(bytes) {
    hwloc_topology_t machine = node ? binding_topology() : nullptr;
    data_ = map_guarded(bytes);
    // This fails only where the kernel has no huge pages, and then both sizes mean small ones.
    madvise(data_, size_, page_size == PageSize::small ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    const int error = node ? bind_to_node(machine, data_, size_, *node) : 0;
    if (error != 0 && error != EPERM && error != ENOSYS) {
        unmap_guarded(data_, size_);
        throw MachineError(fmt::format("cannot put memory on node {}: {}", *node,
                                       error == EINVAL
                                           ? "it is absent, has no memory or is outside this cpuset"
                                           : std::generic_category().message(error)));
    }
}

Buffer::~Buffer() {
    unmap_guarded(data_, size_);
}

// A sanitizer would touch pages of its own on the way.
__attribute__((no_sanitize("address", "thread"))) void Buffer::touch_pages() {
    const std::size_t step = system_page_bytes();
    volatile std::byte* bytes = data_;
    for (std::size_t offset = 0; offset < size_; offset += step) {
        bytes[offset] = std::byte{1};
    }
}

PagePlacement Buffer::placement() const {
    PagePlacement placement;
    placement.pages = round_up(size_, system_page_bytes()) / system_page_bytes();
    const int error = ask_move_pages(data_, placement);
    // Container runtimes forbid move_pages, but leave /proc readable.
    if (error == 0 || read_numa_maps(data_, placement)) {
        return placement;
    }
    if (error == ENOSYS && kernel_is_built_without_numa()) {
        placement.pages_on_node[0] = placement.pages;
    } else {
        placement.unknown_because =
            fmt::format("move_pages failed ({}) and /proc/self/numa_maps does not list the arrays",
                        std::generic_category().message(error));
    }
    return placement;
}

} // namespace evcheck
