// Codes that are one number, as on Arm and POWER.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <cstdint>

namespace evcheck::hardware {

/// Whether two such codes count the same: they select alike, or Linux takes one for the other.
/// False on a CPU with codes of another form.
bool are_one_event(const CpuId& cpu, std::uint64_t a, std::uint64_t b);

enum class CodeTrait {
    refused,    // the kernel does not open it
    reported,   // sysfs has a name for it if and only if the core has it
    makers_own, // the architecture leaves its meaning to each maker
};
/// What codes.txt says of it; nothing if it lacks the trait.
std::optional<std::string_view> code_trait(const CpuId& cpu, std::uint64_t code, CodeTrait trait);

} // namespace evcheck::hardware
