#include "microbench/pinning.hpp"

#include "microbench/hwloc.hpp"
#include "microbench/machine_error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace evcheck {

std::vector<unsigned> current_affinity() {
    const Bitmap set(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    if (hwloc_get_cpubind(binding_topology(), set.get(), HWLOC_CPUBIND_THREAD) != 0) {
        throw MachineError("cannot read this thread's CPU affinity: " +
                           std::generic_category().message(errno));
    }
    std::vector<unsigned> cpus;
    for (int cpu = -1; (cpu = hwloc_bitmap_next(set.get(), cpu)) >= 0;) {
        cpus.push_back(static_cast<unsigned>(cpu));
    }
    return cpus;
}

ThreadPin::ThreadPin(unsigned cpu) : earlier_(current_affinity()) {
    const hwloc_obj* thread = hwloc_get_pu_obj_by_os_index(binding_topology(), cpu);
    if (thread == nullptr ||
        hwloc_set_cpubind(binding_topology(), thread->cpuset, HWLOC_CPUBIND_THREAD) != 0) {
        throw MachineError(fmt::format("cannot run on CPU {}: {}", cpu,
                                       thread == nullptr || errno == EINVAL
                                           ? "it is absent, offline or outside this cpuset"
                                           : std::generic_category().message(errno)));
    }
}

ThreadPin::~ThreadPin() {
    const Bitmap set(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    for (const unsigned cpu : earlier_) {
        hwloc_bitmap_set(set.get(), cpu);
    }
    hwloc_set_cpubind(binding_topology(), set.get(), HWLOC_CPUBIND_THREAD);
}

} // namespace evcheck
