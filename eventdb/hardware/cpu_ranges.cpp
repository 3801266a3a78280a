#include "eventdb/cpu_ranges.hpp"

#include "eventdb/cpu_models.hpp"

#include <algorithm>
#include <charconv>

namespace evcheck {
namespace {

struct Span {
    unsigned first = 0;
    unsigned last = 0;

    bool holds(unsigned value) const { return value >= first && value <= last; }
};

/// Reads "A" or "A..B" and the dash after it.
Span take_span(std::string_view& text, int base) {
    const auto take_number = [&] {
        unsigned number = 0;
        const bool is_hex = text.starts_with("0x");
        text.remove_prefix(is_hex ? 2 : 0);
        text = {std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : base).ptr,
                text.end()};
        return number;
    };
    Span span;
    span.first = span.last = take_number();
    if (text.starts_with("..")) {
        text.remove_prefix(2);
        span.last = take_number();
    }
    text.remove_prefix(text.empty() ? 0 : 1);
    return span;
}

} // namespace

bool in_range(std::string_view range, const CpuId& cpu) {
    return take_span(range, 10).holds(cpu.family) && take_span(range, 16).holds(cpu.model) &&
           (range.empty() || (cpu.stepping && take_span(range, 16).holds(*cpu.stepping)));
}

CpuId first_of_range(Vendor vendor, std::string_view range) {
    CpuId cpu{.vendor = vendor};
    cpu.family = take_span(range, 10).first;
    cpu.model = take_span(range, 16).first;
    if (!range.empty()) {
        cpu.stepping = take_span(range, 16).first;
    }
    return cpu;
}

std::vector<CpuId> known_cpus(const std::vector<CpuId>& also) {
    std::vector<CpuId> cpus = also;
    for (const CpuModel& model : cpu_models()) {
        cpus.insert(cpus.end(), model.ids.begin(), model.ids.end());
    }
    sort_unique(cpus);
    return cpus;
}

void sort_unique(std::vector<CpuId>& cpus) {
    std::sort(cpus.begin(), cpus.end());
    cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
}

} // namespace evcheck
