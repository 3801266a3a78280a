#include "validator/thresholds.hpp"

#include "validator/names.hpp"

namespace evcheck {
namespace {

/// MSR_PEBS_FRONTEND holds the bubble length in bits 8-19 (Intel SDM vol. 3B).
constexpr unsigned bubble_length_shift = 8;
constexpr std::uint64_t bubble_length_mask = 0xfff;

} // namespace

std::optional<NamedThreshold> named_threshold(const Entry& entry) {
    const Book& book = *entry.book;
    if (!book.is_core || book.cpus.front().vendor != Vendor::intel || !entry.event->encodable) {
        return std::nullopt;
    }
    const std::string_view key = entry.event->key;
    const Code& code = entry.code;
    const std::uint64_t extra = code[Field::extra];
    for (const std::string_view word : {"LATENCY_GT", "LATENCY_ABOVE_THRESHOLD"}) {
        if (const auto cycles = number_after(key, word)) {
            return NamedThreshold{*cycles, extra, code.with(Field::extra, *cycles)};
        }
    }
    if (const auto cycles = number_after(key, "LATENCY_GE")) {
        const std::uint64_t rest = extra & ~(bubble_length_mask << bubble_length_shift);
        return NamedThreshold{*cycles, (extra >> bubble_length_shift) & bubble_length_mask,
                              code.with(Field::extra, rest | (*cycles << bubble_length_shift))};
    }
    // An inverted entry counts the complement of something else, such as undelivered micro-ops.
    if (const auto count = number_after(key, "GE");
        count && code[Field::invert] == 0 && extra == 0) {
        return NamedThreshold{*count, code[Field::cmask], code.with(Field::cmask, *count)};
    }
    return std::nullopt;
}

} // namespace evcheck
