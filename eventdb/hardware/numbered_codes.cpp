#include "eventdb/hardware/numbered_codes.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"

#include <algorithm>

namespace evcheck::hardware {

bool are_one_event(const CpuId& cpu, std::uint64_t a, std::uint64_t b) {
    const auto lists_both = [&](const DataRow& row) {
        return std::minmax({a, b}) ==
               std::minmax({row.number("one code"), row.number("the other")});
    };
    return has_numbered_events(cpu) &&
           (select_alike(cpu, a, b) ||
            std::ranges::any_of(facts_for("equivalent_codes.txt", cpu), lists_both));
}

std::optional<std::string_view> code_trait(const CpuId& cpu, std::uint64_t code, CodeTrait trait) {
    for (const DataRow& row : facts_for("codes.txt", cpu)) {
        if (row.choice<CodeTrait>("trait", {"refused", "reported", "maker's own"}) == trait &&
            code >= row.number("first") && code <= row.number("last")) {
            return row.text("why");
        }
    }
    return std::nullopt;
}

} // namespace evcheck::hardware
