#include "eventdb/derived/sheet.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::derived {

std::string_view to_string(Kind kind) {
    return kind == Kind::group ? "group" : kind == Kind::preset ? "preset" : "metric";
}

bool Definition::answers_to(std::string_view wanted) const {
    return equals_ignoring_case(wanted, name) ||
           (!perf_name.empty() && equals_ignoring_case(wanted, perf_name));
}

bool Definition::belongs_to(std::string_view metric_group) const {
    return std::ranges::any_of(metric_groups, [&](const std::string& own) {
        return equals_ignoring_case(own, metric_group);
    });
}

bool Sheet::covers(const CpuId& cpu) const {
    return std::ranges::binary_search(cpus, cpu.stepping ? canonical(cpu) : cpu);
}

std::string spelling_of(const Sheet& sheet, const Input& input) {
    return sheet.kind == Kind::group ? input.event + input.variable.substr(input.counter().size())
                                     : input.event;
}

std::string describe(const Sheet& sheet, std::string_view name) {
    return fmt::format("{}'s {} {}", source_info(sheet.source).title, to_string(sheet.kind), name);
}

std::string some_of(const std::vector<std::string>& names, std::size_t most) {
    if (names.size() < 2) {
        return join(names, "");
    }
    const std::size_t shown = std::min(names.size() - 1, most);
    return fmt::format(
        "{} and {}",
        join({names.begin(), names.begin() + static_cast<std::ptrdiff_t>(shown)}, ", "),
        shown + 1 == names.size() ? names.back() : fmt::format("{} more", names.size() - shown));
}

} // namespace evcheck::derived
