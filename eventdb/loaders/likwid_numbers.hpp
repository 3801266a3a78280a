// How LIKWID's lists write a code that is one number, as on Arm and POWER.
#pragma once

#include "eventdb/loaders/likwid_encoding.hpp"

namespace evcheck::loaders {

/// The entry's code on each counter that it names, or the one code for any counter. Empty if its
/// columns do not give the whole code.
std::vector<std::uint64_t> likwid_codes(const CpuId& cpu, const LikwidEntry& entry);

/// An entry that has this code and no other. Nothing if the list cannot say that.
std::optional<LikwidEntry> likwid_entry_for(const CpuId& cpu, std::uint64_t code);

} // namespace evcheck::loaders
