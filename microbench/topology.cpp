#include "microbench/topology.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace evcheck {

const LogicalCpu* Topology::find_cpu(unsigned id) const {
    const auto found = std::ranges::find(cpus, id, &LogicalCpu::id);
    return found == cpus.end() ? nullptr : &*found;
}

const MemoryNode* Topology::find_node(unsigned id) const {
    const auto found = std::ranges::find(nodes, id, &MemoryNode::id);
    return found == nodes.end() ? nullptr : &*found;
}

std::vector<unsigned> Topology::usable_cpus(std::optional<unsigned> socket) const {
    const LogicalCpu* boot_cpu = find_cpu(0);
    std::map<unsigned, unsigned> threads_on_core;
    std::set<std::tuple<unsigned, bool, bool, unsigned>> ranked;
    for (const LogicalCpu& cpu : cpus) {
        if (cpu.allowed && (!socket || cpu.socket == *socket)) {
            ranked.emplace(threads_on_core[cpu.core]++, cpu.kind == CoreKind::efficiency,
                           boot_cpu != nullptr && cpu.core == boot_cpu->core, cpu.id);
        }
    }
    std::vector<unsigned> ids;
    ids.reserve(ranked.size());
    for (const auto& rank : ranked) {
        ids.push_back(std::get<3>(rank));
    }
    return ids;
}

std::vector<unsigned> Topology::usable_nodes() const {
    std::vector<unsigned> ids;
    for (const MemoryNode& node : nodes) {
        if (node.allowed && node.total_bytes > 0) {
            ids.push_back(node.id);
        }
    }
    return ids;
}

std::optional<unsigned> Topology::local_node(unsigned cpu) const {
    const LogicalCpu* place = find_cpu(cpu);
    if (place == nullptr) {
        return std::nullopt;
    }
    std::optional<unsigned> neighbour;
    for (const unsigned id : usable_nodes()) {
        if (id == place->node) {
            return id;
        }
        const MemoryNode& node = *find_node(id);
        if (!neighbour && node.has_cpus && node.socket == place->socket) {
            neighbour = id;
        }
    }
    return neighbour;
}

bool Topology::has_sub_numa_clusters() const {
    std::set<unsigned> seen;
    return std::ranges::any_of(nodes, [&](const MemoryNode& node) {
        return node.has_cpus && node.socket && !seen.insert(*node.socket).second;
    });
}

std::uint64_t Topology::room_on(unsigned node) const {
    const MemoryNode* found = find_node(node);
    return found == nullptr ? 0 : std::min(found->available_bytes, memory_limit_bytes) / 4 * 3;
}

} // namespace evcheck
