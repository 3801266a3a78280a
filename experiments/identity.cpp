#include "experiments/identity.hpp"

#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"

#include <sys/utsname.h>

#include <array>
#include <ctime>
#include <fstream>

namespace evcheck {
namespace {

std::string microcode_version() {
    std::ifstream cpuinfo("/proc/cpuinfo");
    for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
        if (line.starts_with("microcode")) {
            return std::string(split(line, ':').back());
        }
    }
    return "";
}

std::string utc_now() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    ::gmtime_r(&now, &parts);
    std::array<char, 32> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

template <typename Groups>
std::vector<CpuGroup> cpu_groups(const Groups& groups, const Topology& topology,
                                 unsigned LogicalCpu::* member) {
    std::vector<CpuGroup> all;
    for (const auto& group : groups) {
        all.push_back({group.id});
        for (const LogicalCpu& cpu : topology.cpus) {
            if (cpu.*member == group.id) {
                all.back().cpus.push_back(cpu.id);
            }
        }
    }
    return all;
}

} // namespace

std::vector<TableInUse> table_versions(const Database& database, const CpuId& cpu) {
    std::vector<TableInUse> versions;
    for (const Table* table : database.tables_for(cpu)) {
        versions.push_back({std::string(to_string(table->source)), table->name, table->version});
    }
    return versions;
}

Identity identity_of(const CpuId& cpu, const Topology& topology, const Database& database) {
    Identity identity;
    identity.cpu = cpu;
    identity.version = evcheck_version();
    identity.sockets = cpu_groups(topology.sockets, topology, &LogicalCpu::socket);
    identity.nodes = cpu_groups(topology.nodes, topology, &LogicalCpu::node);
    identity.tables = table_versions(database, cpu);
    return identity;
}

void stamp(Identity& identity) {
    if (utsname names{}; ::uname(&names) == 0) {
        identity.host = names.nodename;
        identity.kernel = names.release;
    }
    identity.microcode = microcode_version();
    identity.time = utc_now();
}

} // namespace evcheck
