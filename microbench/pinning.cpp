#include "microbench/pinning.hpp"

#include "microbench/machine_error.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <cerrno>
#include <system_error>

namespace evcheck {
namespace {

// One cpu_set_t holds 1024 CPUs; x86 kernels can be built for 8192.
using CpuMask = std::vector<cpu_set_t>;
constexpr std::size_t sets_in_mask = 16;
constexpr std::size_t mask_bytes = sets_in_mask * sizeof(cpu_set_t);

bool set_affinity(const std::vector<unsigned>& cpus) {
    CpuMask mask(sets_in_mask);
    for (const unsigned cpu : cpus) {
        CPU_SET_S(cpu, mask_bytes, mask.data());
    }
    return sched_setaffinity(0, mask_bytes, mask.data()) == 0;
}

} // namespace

std::vector<unsigned> current_affinity() {
    CpuMask mask(sets_in_mask);
    if (sched_getaffinity(0, mask_bytes, mask.data()) != 0) {
        throw MachineError("cannot read this thread's CPU affinity: " +
                           std::generic_category().message(errno));
    }
    std::vector<unsigned> cpus;
    for (unsigned cpu = 0; cpu < mask_bytes * 8; ++cpu) {
        if (CPU_ISSET_S(cpu, mask_bytes, mask.data())) {
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

ThreadPin::ThreadPin(unsigned cpu) : earlier_(current_affinity()) {
    if (!set_affinity({cpu})) {
        throw MachineError(fmt::format("cannot run on CPU {}: {}", cpu,
                                       errno == EINVAL
                                           ? "it is absent, offline or outside this cpuset"
                                           : std::generic_category().message(errno)));
    }
}

ThreadPin::~ThreadPin() {
    set_affinity(earlier_);
}

} // namespace evcheck
