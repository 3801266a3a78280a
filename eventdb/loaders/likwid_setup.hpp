// The part of an entry that LIKWID's setup code writes to the registers.
#pragma once

#include "eventdb/loaders/likwid_encoding.hpp"

namespace evcheck::loaders {

/// Clears what is never programmed, and returns a clause that says so; empty if nothing is lost.
std::string drop_unprogrammed(const CpuId& cpu, LikwidEntry& entry);

} // namespace evcheck::loaders
