// An offcore value selects nothing, so that its event always counts zero.
#include "validator/offcore_terms.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

// Intel SDM vol. 3B, "Off-core Response Performance Monitoring" for Sandy Bridge: a response is
// either bit 16, or a supplier together with a snoop result.
constexpr std::string_view cores_with_snoop_field = "sandybridge..skylake";
constexpr std::uint64_t any_response = 0x10000;
constexpr std::uint64_t suppliers = 0x7ffe0000;
constexpr std::uint64_t snoop_results = 0x3fc0000000; // Linux counts Skylake's bit 30 among them

std::string_view missing_part(std::uint64_t value, std::uint64_t request_mask, bool needs_snoop) {
    if ((value & request_mask) == 0) {
        return "no request";
    }
    if ((value & ~request_mask) == 0) {
        return "no response";
    }
    if (!needs_snoop || (value & any_response) != 0) {
        return {};
    }
    if ((value & suppliers) == 0) {
        return "a snoop result but no supplier";
    }
    return (value & snoop_results) == 0 ? "a supplier but no snoop result" : "";
}

} // namespace

void check_offcore_zero(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (!book.is_core || book.design == nullptr) {
            continue;
        }
        const std::uint64_t request_mask = offcore_part_mask(book, OffcorePart::request);
        const bool needs_snoop = applies_to(cores_with_snoop_field, book.cpus.front(), book.pmu);
        for (const Entry& entry : book.entries) {
            const std::uint64_t value = entry.code[Field::extra];
            // libpfm4's umasks are building blocks, which the user combines.
            const bool is_block = entry.event->libpfm && !entry.event->table->offcore_terms.empty();
            if (!entry.is_offcore || value == 0 || is_block || !entry.event->encodable) {
                continue;
            }
            const std::string_view missing = missing_part(value, request_mask, needs_snoop);
            if (!missing.empty()) {
                Observation& observation =
                    out.add(entry, missing.starts_with("no") ? Severity::error : Severity::warning,
                            fmt::format("{} selects {}, so it is bound to count zero.",
                                        entry.event->name, missing));
                observation.cause = missing;
                observation.found = describe(Field::extra, value);
            }
        }
    }
}

} // namespace evcheck
