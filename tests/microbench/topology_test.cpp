#include "eventdb/support/text.hpp"
#include "microbench/memory_limit.hpp"
#include "microbench/pinning.hpp"
#include "microbench/topology.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace evcheck::test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
using Numbers = std::vector<unsigned>;

/// Two sockets of two dies, each die a node with two cores of two threads: CPUs 0-3 are node 0, and
/// so on. Node 3 has no memory, node 4 has no CPUs, and CPU 7 is offline.
void write_machine(const TempDir& root) {
    constexpr unsigned online = 0xff7f;
    const auto mask = [](unsigned member, unsigned count) {
        return fmt::format("{:04x}\n", (((1U << count) - 1) << (member / count * count)) & online);
    };
    root.write("sys/devices/system/cpu/online", "0-6,8-15\n");
    root.write("sys/devices/system/cpu/present", "0-15\n");
    root.write("proc/meminfo", "MemTotal: 4194304 kB\nMemAvailable: 3145728 kB\n");
    for (unsigned cpu = 0; cpu < 16; ++cpu) {
        const auto put = [&](std::string_view name, const auto& value) {
            root.write(fmt::format("sys/devices/system/cpu/cpu{}/{}", cpu, name),
                       fmt::format("{}", value));
        };
        put("online", cpu == 7 ? 0 : 1);
        if (cpu == 7) {
            continue;
        }
        put("topology/physical_package_id", cpu / 8);
        put("topology/package_cpus", mask(cpu, 8));
        put("topology/die_id", cpu / 4 % 2);
        put("topology/die_cpus", mask(cpu, 4));
        put("topology/core_id", cpu / 2 % 4);
        put("topology/core_cpus", mask(cpu, 2));
        for (unsigned level = 1; level <= 3; ++level) {
            const auto put_cache = [&](std::string_view name, const auto& value) {
                put(fmt::format("cache/index{}/{}", level - 1, name), value);
            };
            put_cache("level", level);
            put_cache("type", level == 1 ? "Data" : "Unified");
            put_cache("size", level == 1 ? "32K" : level == 2 ? "1024K" : "16384K");
            put_cache("shared_cpu_map", mask(cpu, level == 3 ? 4 : 2));
        }
    }
    root.write("sys/devices/system/node/online", "0-4\n");
    const std::vector<std::string> lists{"0-3\n", "4-6\n", "8-11\n", "12-15\n", "\n"};
    for (unsigned node = 0; node < 5; ++node) {
        const auto path = [&](std::string_view name) {
            return fmt::format("sys/devices/system/node/node{}/{}", node, name);
        };
        root.write(path("cpumap"), node == 4 ? "0000\n" : mask(node * 4, 4));
        root.write(path("cpulist"), lists[node]);
        root.write(path("meminfo"),
                   fmt::format("Node {0} MemTotal: {1} kB\nNode {0} MemFree: {2} kB\n"
                               "Node {0} Inactive(file): {3} kB\n",
                               node, node == 3 ? 0 : 1048576, node == 3 ? 0 : 307200,
                               node == 3 ? 0 : 102400));
    }
}

TEST_CASE("sockets, dies, clusters and odd nodes are read from the kernel's files") {
    const TempDir root;
    write_machine(root);
    const Topology topology = read_topology(root.path());

    REQUIRE(topology.sockets.size() == 2);
    CHECK(topology.sockets[1].dies == 2);
    CHECK(topology.sockets[1].cache_bytes == (2 * 16 + 4) * mebibyte + 4 * mebibyte / 32);
    CHECK(topology.offline_cpus == Numbers{7});
    CHECK(topology.has_sub_numa_clusters());

    const LogicalCpu* cpu = topology.find_cpu(13);
    REQUIRE(cpu != nullptr);
    CHECK(cpu->socket == 1);
    CHECK(cpu->die == 1);
    CHECK(cpu->node == 3);
    CHECK(cpu->core == topology.find_cpu(12)->core);
    CHECK(cpu->caches.l2_bytes == mebibyte);

    CHECK(topology.usable_nodes() == Numbers{0, 1, 2, 4});
    CHECK(topology.local_node(5) == 1U);
    CHECK(topology.local_node(13) == 2U);
    CHECK_FALSE(topology.find_node(4)->has_cpus);
    CHECK_FALSE(topology.find_node(4)->socket);
    CHECK(topology.usable_cpus(0) == Numbers{2, 4, 6, 0, 3, 5, 1});
    CHECK(topology.room_on(0) == 300 * mebibyte);
    CHECK(topology.room_on(3) == 0);
}

TEST_CASE("performance cores come before efficiency cores") {
    const TempDir root;
    write_machine(root);
    root.write("sys/devices/cpu_atom/cpus", "8-11\n");
    const Topology topology = read_topology(root.path());
    CHECK(topology.find_cpu(8)->kind == CoreKind::efficiency);
    CHECK(topology.usable_cpus(1) == Numbers{12, 14, 8, 10, 13, 15, 9, 11});
}

TEST_CASE("a cpuset narrows the usable CPUs and nodes, and hides no socket") {
    const TempDir root;
    write_machine(root);
    root.write("proc/mounts", "cgroup /sys/fs/cgroup/cpuset cgroup rw,cpuset 0 0\n");
    root.write("proc/self/cpuset", "/job\n");
    root.write("sys/fs/cgroup/cpuset/job/cpuset.cpus", "8-9\n");
    root.write("sys/fs/cgroup/cpuset/job/cpuset.mems", "0\n");
    const Topology topology = read_topology(root.path());
    CHECK(topology.sockets.size() == 2);
    CHECK(topology.usable_cpus() == Numbers{8, 9});
    CHECK(topology.usable_nodes() == Numbers{0});
    CHECK_FALSE(topology.local_node(8));
}

TEST_CASE("a folder without a topology is refused") {
    const TempDir root;
    CHECK(mentions(error_of([&] { read_topology(root.path()); }), "core_cpus"));
}

TEST_CASE("the tightest memory limit holds") {
    const TempDir root;
    CHECK_FALSE(read_memory_limit(root.path()));
    root.write("proc/meminfo", "MemTotal: 4194304 kB\nMemAvailable:    3145728 kB\n");
    CHECK(read_memory_limit(root.path()) == 3072 * mebibyte);

    root.write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
    root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
    root.write("sys/fs/cgroup/job/memory.max", std::to_string(1000 * mebibyte));
    root.write("sys/fs/cgroup/job/memory.current", std::to_string(300 * mebibyte));
    root.write("sys/fs/cgroup/job/memory.stat", fmt::format("inactive_file {}\n", 100 * mebibyte));
    CHECK(read_memory_limit(root.path()) == 800 * mebibyte);

    root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", std::to_string(500 * mebibyte));
    CHECK(read_memory_limit(root.path()) == 500 * mebibyte);

    root.write("proc/self/limits", "Max data size      unlimited  unlimited  bytes\n"
                                   "Max address space  104857600  unlimited  bytes\n");
    root.write("proc/self/status", "VmSize:\t   10240 kB\n");
    CHECK(read_memory_limit(root.path()) == 90 * mebibyte);
}

TEST_CASE("this machine's topology agrees with the C library and honours affinity") {
    CHECK(static_cast<long>(discover_topology().cpus.size()) == sysconf(_SC_NPROCESSORS_ONLN));
    const unsigned cpu = current_affinity().back();
    const ThreadPin pin(cpu);
    CHECK(discover_topology().usable_cpus() == Numbers{cpu});
}

} // namespace
} // namespace evcheck::test
