// An offcore value selects nothing, so that its event always counts zero.
#include "eventdb/hardware/x86/offcore.hpp"
#include "validator/rule.hpp"

#include <array>

namespace evcheck {

void check_offcore_zero(const Catalog& catalog, Observations& out) {
    using hardware::OffcoreGap;
    // In the order of OffcoreGap.
    constexpr std::array<std::string_view, 5> gaps{"", "no request", "no response",
                                                   "a snoop result but no supplier",
                                                   "a supplier but no snoop result"};
    for (const Book& book : catalog.books()) {
        if (!book.is_core || book.design == nullptr) {
            continue;
        }
        const auto& layout = hardware::offcore_layout(book.cpus.front(), book.pmu);
        for (const Entry& entry : book.entries) {
            const std::uint64_t value = entry.code[Field::extra];
            if (!entry.is_offcore || value == 0 || entry.is_offcore_block() ||
                !entry.event->encodable) {
                continue;
            }
            if (const OffcoreGap gap = layout.gap(value); gap != OffcoreGap::none) {
                const std::string_view missing = gaps.at(static_cast<std::size_t>(gap));
                Observation& observation = out.add(
                    entry, gap <= OffcoreGap::response ? Severity::error : Severity::warning,
                    fmt::format("{} selects {}, so it always counts zero.", entry.event->name,
                                missing));
                observation.cause = missing;
                observation.found = describe(Field::extra, value);
            }
        }
    }
}

} // namespace evcheck
