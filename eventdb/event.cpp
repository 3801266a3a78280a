#include "eventdb/event.hpp"

#include "eventdb/support/text.hpp"
#include "eventdb/table.hpp"

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

// In the order of Source.
constexpr std::array<std::string_view, 6> source_names{"libpfm", "intel", "perf",
                                                       "likwid", "xml",   "sysfs"};

} // namespace

std::string_view to_string(Source source) {
    return source_names.at(static_cast<std::size_t>(source));
}

std::optional<Source> parse_source(std::string_view name) {
    const std::string wanted = to_lower(trim(name));
    const auto* found = std::ranges::find(source_names, wanted == "libpfm4" ? "libpfm" : wanted);
    if (found == source_names.end()) {
        return std::nullopt;
    }
    return static_cast<Source>(found - source_names.begin());
}

Source Event::source() const {
    return table->source;
}

Location Event::location() const {
    return {table->path, line};
}

bool Event::is_core() const {
    return is_core_pmu(pmu);
}

bool is_core_pmu(std::string_view pmu) {
    return pmu == "cpu" || pmu.starts_with("cpu_");
}

std::string name_key(std::string_view name) {
    std::string key(trim(name));
    for (char& c : key) {
        c = c == '.' || c == ':' || c == '-' ? '_' : to_upper(c);
    }
    if (!key.starts_with('O')) {
        return key;
    }
    for (const std::string_view prefix : {"OCR_", "OFFCORE_RESPONSE_0_"}) {
        if (key.starts_with(prefix)) {
            key.replace(0, prefix.size(), "OFFCORE_RESPONSE_");
        }
    }
    if (key == "OCR" || key == "OFFCORE_RESPONSE_0") {
        return "OFFCORE_RESPONSE";
    }
    return contains(key, "=") ? replace_all(replace_all(key, "_REQUEST=", "_"), "_RESPONSE=", "_")
                              : key;
}

bool Table::covers(const CpuId& cpu) const {
    return std::binary_search(cpus.begin(), cpus.end(), cpu);
}

} // namespace evcheck
