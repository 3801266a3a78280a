#include "experiments/doctor/host.hpp"

#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <sys/utsname.h>
#include <unistd.h>

namespace evcheck::doctor {
namespace {

std::vector<std::string> effective_capabilities() {
    const std::string status = read_kernel_value("/proc/self/status").value_or("");
    std::uint64_t mask = 0;
    for (const std::string_view line : split(status, '\n')) {
        if (line.starts_with("CapEff:")) {
            mask = parse_hex(words(line).back()).value_or(0);
        }
    }
    std::vector<std::string> names;
    for (const auto& [bit, name] :
         {std::pair{21U, "CAP_SYS_ADMIN"}, std::pair{38U, "CAP_PERFMON"}}) {
        if ((mask >> bit & 1) != 0) {
            names.emplace_back(name);
        }
    }
    return names;
}

} // namespace

Host inspect_host(std::vector<Pmu> pmus) {
    utsname system{};
    ::uname(&system);
    Host host{.cpu = host_cpu(),
              .kernel = system.release,
              .hypervisor = hardware::target_of(host_cpu()).detect_hypervisor(),
              .pmus = std::move(pmus),
              .cpus = discover_topology().cpus,
              .user_id = ::geteuid(),
              .capabilities = effective_capabilities()};
    if (const auto watchdog = read_kernel_value("/proc/sys/kernel/nmi_watchdog")) {
        host.nmi_watchdog = watchdog != "0";
    }
    return host;
}

} // namespace evcheck::doctor
