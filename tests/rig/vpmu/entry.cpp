// Hands each of QEMU's calls to the core or the socket that it concerns.
#include "core_pmu.hpp"
#include "uncore.hpp"

#include <cstdlib>
#include <memory>

namespace vpmu {
namespace {

struct Machine {
    Description description;
    std::vector<CorePmu> cores;
    std::vector<Uncore> sockets;

    CorePmu& core(int cpu) { return cores[static_cast<std::size_t>(cpu)]; }
};

/// QEMU's calls carry no context.
std::unique_ptr<Machine> machine;

void cpuid(int cpu, std::uint32_t leaf, std::uint32_t subleaf, std::uint32_t* registers) {
    for (const CpuidRule& rule : machine->description.cpuid) {
        if (has_bit(rule.cpus, static_cast<unsigned>(cpu)) && rule.leaf == leaf &&
            (rule.subleaf < 0 || rule.subleaf == subleaf)) {
            for (std::size_t index = 0; index < rule.set.size(); ++index) {
                registers[index] = (registers[index] & rule.keep[index]) | rule.set[index];
            }
        }
    }
}

bool msr(int cpu, std::uint32_t address, std::uint64_t* value, bool write) {
    const Description& description = machine->description;
    if (!is_within(description.socket_msrs, address)) {
        return machine->core(cpu).access(address, *value, write);
    }
    const unsigned node = static_cast<unsigned>(cpu) / description.cpus_per_node;
    machine->sockets.at(node / description.nodes_per_socket).access(address, *value, write);
    return true;
}

std::uint64_t rdpmc(int cpu, std::uint32_t index) {
    return machine->core(cpu).rdpmc(index);
}

/// Each socket has 64 buses, and its boxes are on the last.
bool pci(std::uint32_t bus_and_function, std::uint32_t offset, std::uint32_t* value, unsigned bytes,
         bool write) {
    constexpr std::uint32_t buses_per_socket = 64;
    constexpr std::uint32_t header_bytes = 0x40;
    const std::uint32_t bus = bus_and_function >> 8;
    const std::uint64_t function = pci_space | low_bits(bus_and_function, 8) << 12;
    if ((bus + 1) % buses_per_socket != 0 || bus / buses_per_socket >= machine->sockets.size()) {
        return false;
    }
    Uncore& socket = machine->sockets[bus / buses_per_socket];
    if (socket.peek(function) == 0) {
        return false;
    }
    if (!write || (offset >= header_bytes && bytes == 4)) {
        std::uint64_t word = *value;
        socket.access(function | (offset & ~3U), word, write);
        *value = static_cast<std::uint32_t>(word >> 8 * (offset & 3));
    }
    return true;
}

void mmio(std::uint64_t offset, std::uint64_t* value, bool write) {
    machine->sockets.at(offset / VPMU_MMIO_BYTES_PER_SOCKET)
        .access(mmio_space | (offset % VPMU_MMIO_BYTES_PER_SOCKET & ~std::uint64_t{3}), *value,
                write);
    *value >>= 8 * (offset & 3);
}

void user_load(int cpu, std::uint64_t address) {
    machine->core(cpu).activity().load(address);
}

void tlb_fill(int cpu, std::uint64_t physical_address, bool user_mode) {
    const Description& description = machine->description;
    const auto node = static_cast<unsigned>(physical_address / description.node_bytes);
    if (node < description.sockets * description.nodes_per_socket) {
        machine->sockets[node / description.nodes_per_socket].add_reads(
            node % description.nodes_per_socket,
            machine->core(cpu).activity().touch_page(physical_address,
                                                     user_mode ? Mode::user : Mode::kernel));
    }
}

void poll(int cpu) {
    machine->core(cpu).poll();
}

} // namespace
} // namespace vpmu

const VpmuHooks* vpmu_start(const VpmuHost* host) {
    using namespace vpmu;
    machine = std::make_unique<Machine>(read_description(std::getenv("VPMU_MACHINE")));
    const Description& description = machine->description;
    for (unsigned socket = 0; socket < description.sockets; ++socket) {
        machine->sockets.emplace_back(description, *host, socket);
        for (unsigned cpu = 0; cpu < description.nodes_per_socket * description.cpus_per_node;
             ++cpu) {
            machine->cores.emplace_back(description, *host,
                                        static_cast<int>(machine->cores.size()));
        }
    }
    static constexpr VpmuHooks hooks{cpuid, msr, rdpmc, pci, mmio, user_load, tlb_fill, poll};
    return &hooks;
}
