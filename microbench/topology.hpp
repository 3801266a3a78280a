// A machine's CPUs, caches and memory as plain data. All numbers are the operating system's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace evcheck {

enum class CoreKind { uniform, performance, efficiency };

/// The size of one instance of each data cache that a CPU uses; 0 if there is none or it is
/// unknown.
struct CacheSizes {
    std::uint64_t l1_bytes = 0;
    std::uint64_t l2_bytes = 0;
    std::uint64_t l3_bytes = 0;
};

struct LogicalCpu {
    unsigned id = 0;
    unsigned socket = 0;
    unsigned die = 0;  // within its socket
    unsigned core = 0; // unique in the machine; hardware threads share it
    unsigned node = 0; // the nearest, which may have no memory
    CoreKind kind = CoreKind::uniform;
    bool allowed = true; // by this process's cpuset and affinity
    CacheSizes caches;
};

struct MemoryNode {
    unsigned id = 0;
    /// Nothing for a node that belongs to no single socket, such as a memory expander.
    std::optional<unsigned> socket;
    std::uint64_t total_bytes = 0;     // 0 for a memoryless node
    std::uint64_t available_bytes = 0; // free, or clean file cache
    bool allowed = true;               // by this process's cpuset
    bool has_cpus = true;              // false for high-bandwidth and expansion memory
};

struct Socket {
    unsigned id = 0;
    unsigned dies = 1;
    std::uint64_t cache_bytes = 0; // all data caches of all its cores together
};

struct Topology {
    std::vector<Socket> sockets;
    std::vector<LogicalCpu> cpus; // the online ones, ascending
    std::vector<MemoryNode> nodes;
    std::vector<unsigned> offline_cpus;
    /// What this process can still allocate: the least of available memory, its control group's
    /// limit and its address-space limit.
    std::uint64_t memory_limit_bytes = 0;

    /// Null if there is none.
    const LogicalCpu* find_cpu(unsigned id) const;
    const MemoryNode* find_node(unsigned id) const;

    /// The CPUs to run on, best first: performance cores before efficiency cores, one thread of
    /// each core before any second one, and the core of CPU 0, which serves most interrupts, after
    /// the others.
    std::vector<unsigned> usable_cpus(std::optional<unsigned> socket = std::nullopt) const;
    /// The allowed nodes that have memory.
    std::vector<unsigned> usable_nodes() const;
    /// The CPU's own node if that is usable, else another of its socket, else nothing.
    std::optional<unsigned> local_node(unsigned cpu) const;
    /// Whether some socket is split into several nodes with CPUs (Intel's SNC, AMD's NPS).
    bool has_sub_numa_clusters() const;
    /// The most that arrays on this node should take, which leaves room for everything else.
    std::uint64_t room_on(unsigned node) const;
};

/// This machine, through hwloc. Throws MachineError.
Topology discover_topology();

/// The same from a copy of another machine's files: `root` holds its sys/ and proc/.
Topology read_topology(const std::string& root);

} // namespace evcheck
