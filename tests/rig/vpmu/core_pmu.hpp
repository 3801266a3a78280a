// One CPU's counters, PEBS and IBS. The registers are those of Linux's asm/msr-index.h.
#pragma once

#include "activity.hpp"

#include <map>

namespace vpmu {

class CorePmu {
public:
    CorePmu(const Description& machine, const VpmuHost& host, int cpu);

    Activity& activity() { return activity_; }
    /// False if the register is not the core PMU's.
    bool access(std::uint32_t address, std::uint64_t& value, bool write);
    std::uint64_t rdpmc(std::uint32_t index);
    /// Overflows are noticed here and at each access.
    void poll();

private:
    /// Counters go by their bit in the global control register.
    static constexpr unsigned first_fixed = 32;

    enum class Role { plain, counter, counter_of_32_bits, status };
    struct Register {
        std::uint64_t* value = nullptr;
        Role role = Role::plain;
    };

    Register amd_register(std::uint32_t address);
    Register intel_register(std::uint32_t address);
    std::uint64_t select_of(unsigned counter) const;
    std::uint64_t gain_of_general(unsigned counter, const Amounts& done, Mode mode) const;
    bool overflow(unsigned counter);
    bool write_pebs_record(unsigned counter);
    void advance();

    const Description& machine_;
    const VpmuHost& host_;
    int cpu_;
    Activity activity_;
    std::vector<CoreEvent> events_;
    std::vector<unsigned> present_;
    std::array<std::uint64_t, 8> selects_{};
    std::array<std::uint64_t, 64> counters_{};
    std::uint64_t fixed_control_ = 0;
    std::uint64_t global_control_ = 0;
    std::uint64_t status_ = 0;
    std::uint64_t pebs_enable_ = 0;
    std::uint64_t pebs_groups_ = 0;
    std::uint64_t debug_store_ = 0;
    std::uint64_t ibs_control_ = 0;
    std::uint64_t ibs_address_ = 0;
    std::map<std::uint64_t, std::uint64_t> other_msrs_;
};

} // namespace vpmu
