#include "activity.hpp"

#include <bit>

namespace vpmu {
namespace {

constexpr std::uint64_t line_bytes = 64;
constexpr std::uint64_t page_bytes = 4096;
constexpr std::size_t cached_pages = 1024;
/// Linux rarely reads a whole page.
constexpr std::uint64_t lines_that_linux_reads = 2;

} // namespace

Activity::Activity(const Description& machine, const VpmuHost& host, int cpu)
    : machine_(machine), host_(host), cpu_(cpu),
      line_caches_{Cache(machine.cache_bytes[0] / line_bytes),
                   Cache(machine.cache_bytes[1] / line_bytes),
                   Cache(machine.cache_bytes[2] / line_bytes)},
      page_cache_(cached_pages) {}

void Activity::load(std::uint64_t address) {
    constexpr std::array misses{Work::l1_misses, Work::l2_misses, Work::l3_misses};
    for (std::size_t level = 0;
         level < misses.size() && line_caches_[level].misses(address / line_bytes); ++level) {
        ++new_.of(Mode::user, misses[level]);
    }
}

std::uint64_t Activity::touch_page(std::uint64_t physical_address, Mode mode) {
    // Hashed, or the arrays of a triad could evict each other's current page.
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    if (!page_cache_.misses(std::rotl(physical_address / page_bytes * golden_ratio,
                                      std::countr_zero(cached_pages)))) {
        return 0;
    }
    const std::uint64_t home = physical_address / machine_.node_bytes;
    const std::uint64_t here = static_cast<unsigned>(cpu_) / machine_.cpus_per_node;
    Work distance = Work::lines_from_other_socket;
    if (home == here) {
        distance = Work::lines_from_own_node;
    } else if (home / machine_.nodes_per_socket == here / machine_.nodes_per_socket) {
        distance = Work::lines_from_own_socket;
    }
    const std::uint64_t lines =
        mode == Mode::user ? page_bytes / line_bytes : lines_that_linux_reads;
    new_.of(mode, distance) += lines;
    return lines;
}

Amounts Activity::take() {
    for (const Mode mode : {Mode::kernel, Mode::user}) {
        for (int tally = 0; tally < VPMU_TALLIES; ++tally) {
            const auto work = static_cast<Work>(tally);
            const std::uint64_t total =
                host_.tally(cpu_, mode == Mode::user, static_cast<VpmuTally>(tally));
            new_.of(mode, work) = total - std::exchange(tallied_.of(mode, work), total);
        }
    }
    return std::exchange(new_, {});
}

} // namespace vpmu
