// Fills a Topology from hwloc.
#include "microbench/hwloc.hpp"
#include "microbench/machine_error.hpp"
#include "microbench/memory_limit.hpp"
#include "microbench/pinning.hpp"
#include "microbench/topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <set>
#include <system_error>

namespace evcheck {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// hwloc takes another root only from the environment.
class FilesystemRoot {
public:
    explicit FilesystemRoot(const std::string& root) { setenv("HWLOC_FSROOT", root.c_str(), 1); }
    FilesystemRoot(const FilesystemRoot&) = delete;
    FilesystemRoot& operator=(const FilesystemRoot&) = delete;
    ~FilesystemRoot() { unsetenv("HWLOC_FSROOT"); }
};

Hwloc load_hwloc(const std::string& root) {
    hwloc_topology_t raw = nullptr;
    if (hwloc_topology_init(&raw) != 0) {
        throw MachineError("cannot start hwloc");
    }
    Hwloc hwloc(raw, hwloc_topology_destroy);
    hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (!root.empty()) {
        // That component asks this machine's CPUID.
        hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    }
    if (hwloc_topology_load(raw) != 0) {
        throw MachineError("hwloc cannot read the topology: " +
                           std::generic_category().message(errno));
    }
    if (root.empty() && hwloc_topology_is_thissystem(raw) == 0) {
        throw MachineError("hwloc describes another machine than this one; unset HWLOC_XMLFILE, "
                           "HWLOC_SYNTHETIC and HWLOC_FSROOT, or set HWLOC_THISSYSTEM=1");
    }
    return hwloc;
}

bool has(hwloc_const_bitmap_t set, unsigned index) {
    return hwloc_bitmap_isset(set, index) != 0;
}

/// A list such as "0-3,8"; null if the file cannot be read.
Bitmap read_cpu_list(const std::string& path) {
    std::ifstream file(path);
    Bitmap cpus(file ? hwloc_bitmap_alloc() : nullptr, hwloc_bitmap_free);
    if (std::string list; file >> list) {
        hwloc_bitmap_list_sscanf(cpus.get(), list.c_str());
    }
    return cpus;
}

std::vector<hwloc_obj_t> objects_of(const Hwloc& hwloc, hwloc_obj_type_t type) {
    std::vector<hwloc_obj_t> objects;
    for (hwloc_obj_t object = hwloc_get_next_obj_by_type(hwloc.get(), type, nullptr);
         object != nullptr; object = object->next_cousin) {
        objects.push_back(object);
    }
    std::ranges::stable_sort(objects, {}, &hwloc_obj::os_index);
    return objects;
}

unsigned number_of(const hwloc_obj& object) {
    return object.os_index == HWLOC_UNKNOWN_INDEX ? object.logical_index : object.os_index;
}

/// hwloc also makes kinds of cores that differ only in their top frequency, so go by the type.
CoreKind kind_by_hwloc(const Hwloc& hwloc, const hwloc_obj& thread) {
    const int kind = hwloc_cpukinds_get_by_cpuset(hwloc.get(), thread.cpuset, 0);
    unsigned count = 0;
    hwloc_info_s* infos = nullptr;
    if (kind >= 0 && hwloc_cpukinds_get_info(hwloc.get(), static_cast<unsigned>(kind), nullptr,
                                             nullptr, &count, &infos, 0) == 0) {
        for (unsigned i = 0; i < count; ++i) {
            if (std::string_view(infos[i].name) == "CoreType") {
                return std::string_view(infos[i].value) == "IntelAtom" ? CoreKind::efficiency
                                                                       : CoreKind::performance;
            }
        }
    }
    return CoreKind::uniform;
}

/// Adds the CPUs and their sockets.
void add_cpus(const Hwloc& hwloc, const std::string& root, Topology& topology) {
    const Bitmap atoms = read_cpu_list(root + "/sys/devices/cpu_atom/cpus");
    std::map<unsigned, std::set<hwloc_obj_t>> caches_of_socket;
    std::map<unsigned, std::set<unsigned>> dies_of_socket;
    for (hwloc_obj_t thread : objects_of(hwloc, HWLOC_OBJ_PU)) {
        LogicalCpu cpu{.id = thread->os_index, .core = thread->logical_index};
        cpu.allowed = has(hwloc_topology_get_allowed_cpuset(hwloc.get()), cpu.id);
        if (atoms) {
            cpu.kind = has(atoms.get(), cpu.id) ? CoreKind::efficiency : CoreKind::performance;
        } else {
            cpu.kind = kind_by_hwloc(hwloc, *thread);
        }
        std::vector<hwloc_obj_t> caches;
        for (hwloc_obj_t above = thread->parent; above != nullptr; above = above->parent) {
            if (hwloc_obj_type_is_dcache(above->type) != 0) {
                caches.push_back(above);
            }
            switch (above->type) {
            case HWLOC_OBJ_PACKAGE:
                cpu.socket = number_of(*above);
                break;
            case HWLOC_OBJ_DIE:
                cpu.die = number_of(*above);
                break;
            case HWLOC_OBJ_CORE:
                cpu.core = above->logical_index;
                break;
            case HWLOC_OBJ_L1CACHE:
                cpu.caches.l1_bytes = above->attr->cache.size;
                break;
            case HWLOC_OBJ_L2CACHE:
                cpu.caches.l2_bytes = above->attr->cache.size;
                break;
            case HWLOC_OBJ_L3CACHE:
                cpu.caches.l3_bytes = above->attr->cache.size;
                break;
            default:
                break;
            }
        }
        caches_of_socket[cpu.socket].insert(caches.begin(), caches.end());
        dies_of_socket[cpu.socket].insert(cpu.die);
        topology.cpus.push_back(cpu);
    }
    for (const auto& [id, dies] : dies_of_socket) {
        Socket socket{.id = id, .dies = static_cast<unsigned>(dies.size())};
        for (hwloc_obj_t cache : caches_of_socket[id]) {
            socket.cache_bytes += cache->attr->cache.size;
        }
        topology.sockets.push_back(socket);
    }
}

void add_nodes(const Hwloc& hwloc, const std::string& root, Topology& topology) {
    for (hwloc_obj_t object : objects_of(hwloc, HWLOC_OBJ_NUMANODE)) {
        MemoryNode node{.id = object->os_index, .total_bytes = object->attr->numanode.local_memory};
        node.allowed = has(hwloc_topology_get_allowed_nodeset(hwloc.get()), node.id);
        node.available_bytes = read_available_on_node(root, node.id).value_or(node.total_bytes);
        // hwloc lends a node without CPUs those of its neighbours; the kernel's list stays empty.
        const Bitmap own =
            read_cpu_list(fmt::format("{}/sys/devices/system/node/node{}/cpulist", root, node.id));
        node.has_cpus = hwloc_bitmap_iszero(own ? own.get() : object->cpuset) == 0;
        std::set<unsigned> sockets;
        for (LogicalCpu& cpu : topology.cpus) {
            if (has(object->cpuset, cpu.id)) {
                sockets.insert(cpu.socket);
                if (node.has_cpus) {
                    cpu.node = node.id;
                }
            }
        }
        if (sockets.size() == 1) {
            node.socket = *sockets.begin();
        }
        topology.nodes.push_back(node);
    }
}

std::vector<unsigned> offline_cpus(const std::string& root, const Topology& topology) {
    // Not the file "offline": it also lists the slots that the firmware keeps for CPUs to come.
    const Bitmap present = read_cpu_list(root + "/sys/devices/system/cpu/present");
    std::vector<unsigned> offline;
    const int last = present ? hwloc_bitmap_last(present.get()) : -1;
    for (unsigned cpu = 0; static_cast<int>(cpu) <= last; ++cpu) {
        if (has(present.get(), cpu) && topology.find_cpu(cpu) == nullptr) {
            offline.push_back(cpu);
        }
    }
    return offline;
}

Topology convert(const Hwloc& hwloc, const std::string& root) {
    Topology topology;
    add_cpus(hwloc, root, topology);
    add_nodes(hwloc, root, topology);
    topology.offline_cpus = offline_cpus(root, topology);
    topology.memory_limit_bytes =
        read_memory_limit(root).value_or(hwloc_get_root_obj(hwloc.get())->total_memory);
    return topology;
}

} // namespace

hwloc_topology_t binding_topology() {
    static const Hwloc hwloc = load_hwloc("");
    return hwloc.get();
}

Topology discover_topology() {
    Topology topology = convert(load_hwloc(""), "");
    const std::vector<unsigned> affinity = current_affinity();
    for (LogicalCpu& cpu : topology.cpus) {
        cpu.allowed = cpu.allowed && std::ranges::binary_search(affinity, cpu.id);
    }
    return topology;
}

Topology read_topology(const std::string& root) {
    // Given a tree that it cannot use, hwloc would describe this machine instead.
    const Bitmap online = read_cpu_list(root + "/sys/devices/system/cpu/online");
    const std::string first = fmt::format("{}/sys/devices/system/cpu/cpu{}/topology/", root,
                                          online ? hwloc_bitmap_first(online.get()) : 0);
    if (!std::ifstream(first + "core_cpus") && !std::ifstream(first + "thread_siblings")) {
        throw MachineError(fmt::format("{} has neither core_cpus nor thread_siblings", first));
    }
    const FilesystemRoot other_root(root);
    return convert(load_hwloc(root), root);
}

} // namespace evcheck
