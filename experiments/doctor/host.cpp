#include "experiments/doctor/host.hpp"

#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <cpuid.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace evcheck::doctor {
namespace {

std::string hypervisor_name() {
    std::array<unsigned, 4> words{};
    __cpuid(1, words[0], words[1], words[2], words[3]);
    if ((words[2] >> 31U) == 0) {
        return "";
    }
    __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
    std::array<char, 13> signature{};
    std::memcpy(signature.data(), &words[1], signature.size() - 1);
    const std::string name = printable(trim(signature.data()));
    if (name.empty()) {
        return "unnamed";
    }
    return name == "KVMKVMKVM" ? "KVM" : name;
}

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
              .hypervisor = hypervisor_name(),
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
