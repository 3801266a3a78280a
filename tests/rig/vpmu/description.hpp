// A machine, as description.py writes it. The virtual PMU itself knows no CPU model.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace vpmu {

/// What a core does. The first nine are those of VpmuTally.
enum class Work {
    instructions,
    branches,
    conditional_branches,
    loads,
    stores,
    scalar_doubles,
    packed_doubles,
    conditionals_taken,
    mispredictions,
    l1_misses,
    l2_misses,
    l3_misses,
    lines_from_own_node,
    lines_from_own_socket,
    lines_from_other_socket,
};
inline constexpr std::size_t kinds_of_work =
    static_cast<std::size_t>(Work::lines_from_other_socket) + 1;

/// Bit N stands for CPU N.
using CpuMask = std::uint64_t;

struct CpuidRule {
    CpuMask cpus = 0;
    std::uint32_t leaf = 0;
    std::int64_t subleaf = -1; // any
    std::array<std::uint32_t, 4> keep{};
    std::array<std::uint32_t, 4> set{};
};

/// An event select that is `code` under `mask` gains `weight` for each piece of this work.
struct CoreEvent {
    CpuMask cpus = 0;
    std::uint64_t code = 0;
    std::uint64_t mask = 0;
    std::uint64_t counters = 0;
    Work work = Work::instructions;
    std::int64_t weight = 1;
};

struct OffcoreEvent {
    std::uint64_t code = 0;
    std::uint32_t msr = 0;
};

/// The offcore bits that describe a share of the lines that are read.
struct Transaction {
    Work work = Work::lines_from_own_node;
    std::uint64_t request = 0;
    std::uint64_t supplier = 0;
    std::uint64_t snoop = 0; // none on CPUs without snoop bits
    double share = 0;
};

struct Condition {
    std::uint64_t address = 0;
    std::uint64_t mask = 0;
    std::uint64_t value = 0;
};

/// While all conditions hold, the register counts time, or a share of one node's reads.
struct UncoreCounter {
    std::uint64_t address = 0;
    std::vector<Condition> conditions;
    bool counts_time = false;
    unsigned cluster = 0; // the node, within its socket
    double share = 0;
};

struct InitialValue {
    unsigned owner = 0; // a CPU or a socket
    std::uint64_t address = 0;
    std::uint64_t value = 0;
};

struct AddressRange {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
};

struct Description {
    unsigned sockets = 0;
    unsigned nodes_per_socket = 0;
    unsigned cpus_per_node = 0;
    std::uint64_t node_bytes = 0;
    std::array<std::uint64_t, 3> cache_bytes{};

    bool amd = false;
    unsigned general_counters = 0;
    unsigned fixed_counters = 0;
    unsigned counter_bits = 0;
    unsigned pebs_format = 0;
    std::uint64_t any_response_bit = 0;

    std::vector<CpuidRule> cpuid;
    std::vector<CoreEvent> core_events;
    std::vector<OffcoreEvent> offcore_events;
    std::vector<Transaction> transactions;
    std::vector<UncoreCounter> uncore_counters;
    /// Further MSRs that keep what is written to them.
    std::vector<AddressRange> core_msrs;
    std::vector<AddressRange> socket_msrs;
    std::vector<InitialValue> core_values;
    std::vector<InitialValue> socket_values;
};

Description read_description(const std::string& path);

bool is_within(const std::vector<AddressRange>& ranges, std::uint64_t address);

constexpr bool has_bit(std::uint64_t value, unsigned bit) {
    return (value >> bit & 1) != 0;
}

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
    return value & ((std::uint64_t{1} << count) - 1);
}

} // namespace vpmu
