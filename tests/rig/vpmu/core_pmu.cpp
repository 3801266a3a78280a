#include "core_pmu.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace vpmu {
namespace {

// In an event select.
constexpr unsigned user_bit = 16;
constexpr unsigned kernel_bit = 17;
constexpr unsigned interrupt_bit = 20;
constexpr unsigned enable_bit = 22;
constexpr unsigned adaptive_pebs_bit = 34;
constexpr std::uint64_t event_bits = 0xff84ffff;

constexpr unsigned pebs_buffer_full_bit = 62;
constexpr unsigned adaptive_pebs_format = 4;
constexpr unsigned ibs_enable_bit = 17;
constexpr unsigned ibs_valid_bit = 18;

/// Instructions, cycles, reference cycles and slots.
constexpr std::array<std::uint64_t, 4> fixed_counts_per_instruction{1, 2, 2, 8};

/// Linux's struct debug_store.
struct DebugStore {
    std::array<std::uint64_t, 5> branch_trace_and_pebs_base{};
    std::uint64_t pebs_index = 0;
    std::uint64_t pebs_end = 0;
    std::uint64_t pebs_threshold = 0;
    std::array<std::uint64_t, 8> general_resets{};
    std::array<std::uint64_t, 4> fixed_resets{};
};

} // namespace

CorePmu::CorePmu(const Description& machine, const VpmuHost& host, int cpu)
    : machine_(machine), host_(host), cpu_(cpu), activity_(machine, host, cpu) {
    const auto number = static_cast<unsigned>(cpu);
    std::ranges::copy_if(machine.core_events, std::back_inserter(events_),
                         [number](const CoreEvent& event) { return has_bit(event.cpus, number); });
    for (unsigned counter = 0; counter < machine.general_counters; ++counter) {
        present_.push_back(counter);
    }
    for (unsigned counter = 0; counter < machine.fixed_counters; ++counter) {
        present_.push_back(first_fixed + counter);
    }
    for (const InitialValue& initial : machine.core_values) {
        if (initial.owner == number) {
            other_msrs_[initial.address] = initial.value;
        }
    }
}

CorePmu::Register CorePmu::amd_register(std::uint32_t address) {
    // Selects and counters alternate.
    if (const std::uint32_t at = address - 0xc0010200; at < 2 * machine_.general_counters) {
        return at % 2 == 0 ? Register{&selects_.at(at / 2)}
                           : Register{&counters_.at(at / 2), Role::counter};
    }
    switch (address) {
    case 0xc0000300:
    case 0xc0000302:
        return {&status_, Role::status};
    case 0xc0000301:
        return {&global_control_};
    case 0xc0011033:
        return {&ibs_control_};
    case 0xc0011034:
        return {&ibs_address_};
    default:
        return {};
    }
}

CorePmu::Register CorePmu::intel_register(std::uint32_t address) {
    if (const std::uint32_t at = address - 0x186; at < machine_.general_counters) {
        return {&selects_.at(at)};
    }
    if (const std::uint32_t at = address - 0xc1; at < machine_.general_counters) {
        return {&counters_.at(at), Role::counter_of_32_bits};
    }
    if (const std::uint32_t at = address - 0x4c1; at < machine_.general_counters) {
        return {&counters_.at(at), Role::counter};
    }
    if (const std::uint32_t at = address - 0x309; at < machine_.fixed_counters) {
        return {&counters_.at(first_fixed + at), Role::counter};
    }
    switch (address) {
    case 0x38d:
        return {&fixed_control_};
    case 0x38e:
    case 0x390:
        return {&status_, Role::status};
    case 0x38f:
        return {&global_control_};
    case 0x3f1:
        return {&pebs_enable_};
    case 0x3f2:
        return {&pebs_groups_};
    case 0x600:
        return {&debug_store_};
    default:
        return {};
    }
}

bool CorePmu::access(std::uint32_t address, std::uint64_t& value, bool write) {
    Register target = machine_.amd ? amd_register(address) : intel_register(address);
    if (target.value == nullptr) {
        if (!is_within(machine_.core_msrs, address)) {
            return false;
        }
        target.value = &other_msrs_[address];
    }
    advance();
    if (!write) {
        value = *target.value;
        return true;
    }
    switch (target.role) {
    case Role::plain:
        *target.value = value;
        break;
    case Role::counter:
        *target.value = low_bits(value, machine_.counter_bits);
        break;
    case Role::counter_of_32_bits: // the sign is extended
        *target.value = low_bits(static_cast<std::uint64_t>(static_cast<std::int32_t>(value)),
                                 machine_.counter_bits);
        break;
    case Role::status:
        status_ &= ~value;
        break;
    }
    return true;
}

std::uint64_t CorePmu::rdpmc(std::uint32_t index) {
    constexpr unsigned metrics_bit = 29;
    constexpr unsigned fixed_bit = 30;
    constexpr std::uint64_t four_equal_metrics = 0x3f404040;
    advance();
    if (has_bit(index, metrics_bit)) {
        return four_equal_metrics;
    }
    return counters_.at((has_bit(index, fixed_bit) ? first_fixed : 0) + index % first_fixed);
}

/// A fixed counter's four control bits, moved to where an event select has them.
std::uint64_t CorePmu::select_of(unsigned counter) const {
    if (counter < first_fixed) {
        return selects_.at(counter);
    }
    const std::uint64_t control = fixed_control_ >> 4 * (counter - first_fixed);
    const auto moved = [control](unsigned from, unsigned to) {
        return (control >> from & 1) << to;
    };
    return moved(0, kernel_bit) | moved(1, user_bit) | moved(3, interrupt_bit) |
           moved(32, adaptive_pebs_bit) | std::uint64_t{1} << enable_bit;
}

std::uint64_t CorePmu::gain_of_general(unsigned counter, const Amounts& done, Mode mode) const {
    const std::uint64_t select = selects_.at(counter);
    double gain = 0;
    for (const CoreEvent& event : events_) {
        if ((select & event.mask) == event.code && has_bit(event.counters, counter)) {
            gain +=
                static_cast<double>(done.of(mode, event.work)) * static_cast<double>(event.weight);
        }
    }
    for (const OffcoreEvent& event : machine_.offcore_events) {
        const auto msr = other_msrs_.find(event.msr);
        if ((select & event_bits) != event.code || msr == other_msrs_.end()) {
            continue;
        }
        const auto asks_for = [&msr](std::uint64_t bits) { return (msr->second & bits) != 0; };
        for (const Transaction& kind : machine_.transactions) {
            if (asks_for(kind.request) &&
                (asks_for(machine_.any_response_bit) ||
                 (asks_for(kind.supplier) && (kind.snoop == 0 || asks_for(kind.snoop))))) {
                gain += static_cast<double>(done.of(mode, kind.work)) * kind.share;
            }
        }
    }
    return static_cast<std::uint64_t>(std::llround(std::max(gain, 0.0)));
}

/// True when the buffer has reached its threshold. The layouts are those of Linux's intel/ds.c.
bool CorePmu::write_pebs_record(unsigned counter) {
    constexpr std::array<std::uint64_t, 5> bytes_by_format{144, 176, 192, 200, 32};
    constexpr std::uint64_t memory_group_bytes = 32;
    constexpr std::uint64_t register_group_bytes = 144;
    DebugStore store;
    if (!host_.copy(cpu_, debug_store_, &store, sizeof store, false)) {
        return false;
    }
    const VpmuCpuState state = host_.state(cpu_);
    const std::uint64_t counter_mask = std::uint64_t{1} << counter;
    std::uint64_t bytes = bytes_by_format.at(machine_.pebs_format);
    std::array<std::uint64_t, 32> record{state.flags, state.instruction_pointer};
    if (machine_.pebs_format == adaptive_pebs_format) {
        const std::uint64_t groups =
            has_bit(select_of(counter), adaptive_pebs_bit) ? pebs_groups_ & 3 : 0;
        bytes += memory_group_bytes * (groups & 1) + register_group_bytes * (groups >> 1);
        record = {bytes << 48 | groups, state.instruction_pointer, counter_mask, state.time_stamp};
    } else {
        record[18] = counter_mask;
        record[22] = state.instruction_pointer;
        record[24] = state.time_stamp;
    }
    if (store.pebs_index + bytes <= store.pebs_end) {
        host_.copy(cpu_, store.pebs_index, record.data(), bytes, true);
        store.pebs_index += bytes;
        host_.copy(cpu_, debug_store_, &store, sizeof store, true);
    }
    counters_.at(counter) =
        low_bits(counter < first_fixed ? store.general_resets.at(counter)
                                       : store.fixed_resets.at(counter - first_fixed),
                 machine_.counter_bits);
    return store.pebs_index >= store.pebs_threshold;
}

/// True if it interrupts.
bool CorePmu::overflow(unsigned counter) {
    counters_.at(counter) = low_bits(counters_.at(counter), machine_.counter_bits);
    if (!has_bit(pebs_enable_, counter) ||
        (counter >= first_fixed && machine_.pebs_format != adaptive_pebs_format)) {
        status_ |= std::uint64_t{1} << counter;
        return has_bit(select_of(counter), interrupt_bit);
    }
    if (!write_pebs_record(counter)) {
        return false;
    }
    status_ |= std::uint64_t{1} << pebs_buffer_full_bit;
    return true;
}

void CorePmu::advance() {
    const Amounts done = activity_.take();
    bool interrupts = false;
    for (const unsigned counter : present_) {
        const std::uint64_t select = select_of(counter);
        if (!has_bit(global_control_, counter) || !has_bit(select, enable_bit)) {
            continue;
        }
        for (const Mode mode : {Mode::kernel, Mode::user}) {
            if (has_bit(select, mode == Mode::user ? user_bit : kernel_bit)) {
                counters_.at(counter) +=
                    counter < first_fixed
                        ? gain_of_general(counter, done, mode)
                        : done.of(mode, Work::instructions) *
                              fixed_counts_per_instruction.at(counter - first_fixed);
            }
        }
        if (counters_.at(counter) >> machine_.counter_bits != 0) {
            interrupts = overflow(counter) || interrupts;
        }
    }
    if (interrupts) {
        host_.raise_overflow_interrupt(cpu_);
    }
}

void CorePmu::poll() {
    advance();
    // One sample in each poll, whatever the period.
    if (has_bit(ibs_control_, ibs_enable_bit) && !has_bit(ibs_control_, ibs_valid_bit)) {
        ibs_control_ |= std::uint64_t{1} << ibs_valid_bit;
        ibs_address_ = host_.state(cpu_).instruction_pointer;
        host_.raise_nmi(cpu_);
    }
}

} // namespace vpmu
