#include "uncore.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace vpmu {
namespace {

constexpr unsigned uncore_counter_bits = 48;
constexpr std::uint64_t upper_half = 4;

} // namespace

Uncore::Uncore(const Description& machine, const VpmuHost& host, unsigned socket)
    : machine_(machine), host_(host), new_reads_(machine.nodes_per_socket) {
    for (const InitialValue& initial : machine.socket_values) {
        if (initial.owner == socket) {
            registers_[initial.address] = initial.value;
        }
    }
}

std::uint64_t Uncore::peek(std::uint64_t address) const {
    const auto found = registers_.find(address);
    return found == registers_.end() ? 0 : found->second;
}

void Uncore::advance() {
    const std::uint64_t now_ns = host_.nanoseconds();
    const std::uint64_t elapsed_ns = now_ns - std::exchange(advanced_at_ns_, now_ns);
    const auto holds = [this](const Condition& condition) {
        return (peek(condition.address) & condition.mask) == condition.value;
    };
    for (const UncoreCounter& counter : machine_.uncore_counters) {
        if (!std::ranges::all_of(counter.conditions, holds)) {
            continue;
        }
        const bool in_halves = counter.address >= pci_space;
        std::uint64_t value =
            peek(counter.address) + (in_halves ? peek(counter.address + upper_half) << 32 : 0);
        value += counter.counts_time
                     ? elapsed_ns
                     : static_cast<std::uint64_t>(std::llround(
                           static_cast<double>(new_reads_.at(counter.cluster)) * counter.share));
        value = low_bits(value, uncore_counter_bits);
        registers_[counter.address] = in_halves ? low_bits(value, 32) : value;
        if (in_halves) {
            registers_[counter.address + upper_half] = value >> 32;
        }
    }
    std::ranges::fill(new_reads_, 0);
}

void Uncore::access(std::uint64_t address, std::uint64_t& value, bool write) {
    // The upper half of a counter must match the lower, which was read just before.
    if (write || address < pci_space || (address & upper_half) == 0) {
        advance();
    }
    if (write) {
        registers_[address] = value;
    } else {
        value = peek(address);
    }
}

} // namespace vpmu
