// An offcore value has bits that the kernel refuses.
#include "eventdb/extra_registers.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// The kernel moves a value to the second register if only that one takes it.
std::uint64_t refused_bits(const std::vector<ExtraRegister>& registers, std::uint64_t value) {
    std::optional<std::uint64_t> fewest;
    for (const ExtraRegister& extra : registers) {
        if (extra.kind == ExtraKind::offcore) {
            fewest = std::min(fewest.value_or(value), value & ~extra.valid_mask);
        }
    }
    return fewest.value_or(0);
}

} // namespace

void check_offcore_mask(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        if (!is_core_pmu(platform.pmu) || !extra_registers(platform.cpu(), platform.pmu)) {
            continue;
        }
        const std::vector<ExtraRegister>& registers =
            *extra_registers(platform.cpu(), platform.pmu);
        for (const Book* book : platform.books) {
            for (const Entry& entry : book->entries) {
                const std::uint64_t value = entry.code[Field::extra];
                const std::uint64_t refused = entry.is_offcore ? refused_bits(registers, value) : 0;
                if (refused == 0) {
                    continue;
                }
                Observation& observation =
                    out.add(entry, Severity::warning,
                            fmt::format("{} sets offcore {}, outside the mask that Linux accepts, "
                                        "so perf_event_open refuses it.",
                                        entry.event->name, bit_words(refused)));
                observation.cpus = platform.cpus;
                observation.found = describe(Field::extra, value);
                observation.cite(
                    "kernel",
                    fmt::format("Linux 6.12 fails with EINVAL for the bits {}.", hex(refused)));
            }
        }
    }
}

} // namespace evcheck
