// Bits of a core event select, from Linux's arch/x86/include/asm/perf_event.h.
#pragma once

#include <cstdint>

namespace evcheck::hardware::select_bits {
inline constexpr std::uint64_t event = 0xff;
inline constexpr std::uint64_t code = 0xffff; // umask and event
inline constexpr std::uint64_t user = 1U << 16;
inline constexpr std::uint64_t kernel = 1U << 17;
inline constexpr std::uint64_t pin_control = 1U << 19;
inline constexpr std::uint64_t any_thread = 1U << 21;
inline constexpr std::uint64_t enable = 1U << 22;
inline constexpr std::uint64_t transaction = std::uint64_t{3} << 32;
inline constexpr std::uint64_t threshold = 0xff840000; // cmask, inv and edge
} // namespace evcheck::hardware::select_bits
