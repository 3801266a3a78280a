#include "eventdb/event.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/table.hpp"

#include <algorithm>

namespace evcheck {

Source Event::source() const {
    return table->source;
}

Location Event::location() const {
    return {table->path, line};
}

bool Event::is_core() const {
    return is_core_pmu(pmu);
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
    return std::binary_search(cpus.begin(), cpus.end(), cpu.stepping ? canonical(cpu) : cpu);
}

} // namespace evcheck
