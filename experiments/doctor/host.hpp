// What this process can read about its machine and its own rights.
#pragma once

#include "eventdb/pmu.hpp"
#include "microbench/topology.hpp"

namespace evcheck::doctor {

struct Host {
    CpuId cpu;
    std::string kernel;
    std::string hypervisor; // as it names itself; empty on bare metal
    std::vector<Pmu> pmus;  // box by box
    std::vector<LogicalCpu> cpus;
    unsigned user_id = 0;
    std::vector<std::string> capabilities; // those that bear on counting
    std::optional<bool> nmi_watchdog;      // nothing if the kernel has none
};

/// `pmus` are this machine's, from sysfs.
Host inspect_host(std::vector<Pmu> pmus);

} // namespace evcheck::doctor
