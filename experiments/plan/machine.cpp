#include "experiments/plan/machine.hpp"

#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"
#include "eventdb/sysfs_cpus.hpp"
#include "microbench/byte_size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace evcheck {
namespace {

constexpr CacheSizes assumed_caches{48U << 10, 2U << 20, 64U << 20};
constexpr std::uint64_t assumed_memory = std::uint64_t{64} << 30;

CacheSizes read_caches(const std::string& cpu_folder) {
    // index1 is the instruction cache.
    const auto size = [&cpu_folder](unsigned index) {
        const auto text =
            read_kernel_value(fmt::format("{}/cache/index{}/size", cpu_folder, index));
        return parse_size(text.value_or("")).value_or(0);
    };
    return size(0) == 0 ? assumed_caches : CacheSizes{size(0), size(2), size(3)};
}

void add_sockets(Topology& topology) {
    std::map<unsigned, Socket> sockets;
    for (const LogicalCpu& cpu : topology.cpus) {
        Socket& socket = sockets.try_emplace(cpu.socket, Socket{cpu.socket, 1, cpu.caches.l3_bytes})
                             .first->second;
        socket.dies = std::max(socket.dies, cpu.die + 1);
        socket.cache_bytes += cpu.caches.l2_bytes;
    }
    for (const auto& [id, socket] : sockets) {
        topology.sockets.push_back(socket);
    }
    topology.memory_limit_bytes = assumed_memory;
}

void add_node(Topology& topology, unsigned id, const std::vector<unsigned>& cpus, bool has_memory) {
    const std::uint64_t bytes = has_memory ? assumed_memory : 0;
    MemoryNode node{id, std::nullopt, bytes, bytes, true, false};
    for (LogicalCpu& cpu : topology.cpus) {
        if (std::ranges::find(cpus, cpu.id) != cpus.end()) {
            cpu.node = id;
            node.socket = !node.has_cpus || node.socket == cpu.socket ? std::optional(cpu.socket)
                                                                      : std::nullopt;
            node.has_cpus = true;
        }
    }
    topology.nodes.push_back(node);
}

std::vector<unsigned> node_ids(const std::string& folder) {
    std::vector<unsigned> ids;
    std::error_code no_numa;
    for (const auto& entry : std::filesystem::directory_iterator(folder, no_numa)) {
        const std::string name = entry.path().filename();
        if (const auto id =
                name.starts_with("node") ? parse_number(name.substr(4)) : std::nullopt) {
            ids.push_back(static_cast<unsigned>(*id));
        }
    }
    std::ranges::sort(ids);
    return ids;
}

} // namespace

Topology sysfs_topology(const std::string& root) {
    const std::string system = root + "/devices/system";
    const auto online = read_online_cpus(root);
    if (online.empty()) {
        throw FileError({system + "/cpu/online"},
                        "missing or empty, and a plan needs the list of CPUs");
    }
    const auto small_cores = read_kernel_list(root + "/bus/event_source/devices/cpu_atom/cpus")
                                 .value_or(std::vector<unsigned>{});
    Topology topology;
    std::map<std::tuple<unsigned, unsigned, unsigned>, unsigned> cores;
    for (const SysfsCpu& place : online) {
        LogicalCpu cpu{place.id, place.socket.value_or(0), place.die};
        cpu.core = cores.try_emplace({cpu.socket, cpu.die, place.core}, cores.size()).first->second;
        if (!small_cores.empty()) {
            cpu.kind = std::ranges::count(small_cores, cpu.id) != 0 ? CoreKind::efficiency
                                                                    : CoreKind::performance;
        }
        cpu.caches = read_caches(place.folder);
        topology.cpus.push_back(cpu);
    }
    add_sockets(topology);

    const auto with_memory = read_kernel_list(system + "/node/has_memory");
    for (const unsigned id : node_ids(system + "/node")) {
        const auto cpus = read_kernel_list(fmt::format("{}/node/node{}/cpulist", system, id));
        add_node(topology, id, cpus.value_or(std::vector<unsigned>{}),
                 !with_memory || std::ranges::count(*with_memory, id) != 0);
    }
    if (topology.nodes.empty()) {
        add_node(topology, 0, topology.usable_cpus(), true);
    }
    return topology;
}

Machine typical_machine(const CpuId& cpu) {
    Machine machine{cpu, builtin_pmus(cpu)};
    for (const unsigned id : {0U, 1U}) {
        machine.topology.cpus.push_back(
            {id, id, 0, id, id, CoreKind::uniform, true, assumed_caches});
        add_node(machine.topology, id, {id}, true);
    }
    add_sockets(machine.topology);
    for (Pmu& pmu : machine.pmus) {
        if (pmu.name == hardware::target_of(cpu).core_pmu || pmu.name == "cpu_core") {
            pmu.type = pmu_type::raw;
        } else {
            pmu.cpus = is_core_pmu(pmu.name) ? std::vector{1U} : std::vector{0U, 1U};
        }
    }
    return machine;
}

} // namespace evcheck
