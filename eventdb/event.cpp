#include "eventdb/event.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/table.hpp"

#include <algorithm>
#include <array>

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
    static constexpr auto letters = [] {
        std::array<char, 256> all{};
        for (std::size_t byte = 0; byte < all.size(); ++byte) {
            const auto c = static_cast<char>(byte);
            all[byte] = is_one_of(c, ".:-") ? '_' : to_upper(c);
        }
        return all;
    }();
    std::string key(trim(name));
    for (char& c : key) {
        c = letters[static_cast<unsigned char>(c)];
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
