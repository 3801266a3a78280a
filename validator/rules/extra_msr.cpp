// The extra MSR of a core event is wrong, missing, or given a value that it cannot take.
#include "eventdb/extra_registers.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

Observation& report(const Platform& platform, const Entry& entry, Severity severity,
                    std::string_view fault, Observations& out) {
    Observation& observation =
        out.add(entry, severity, fmt::format("{} {}.", entry.event->name, fault));
    observation.cpus = platform.cpus;
    observation.found = describe(entry.code);
    return observation;
}

void check_with_register(const Platform& platform, const Entry& entry, const ExtraRegister& extra,
                         Observations& out) {
    const std::vector<std::uint64_t>& named = entry.event->msr_indexes;
    const std::uint64_t value = entry.code[Field::extra];
    // With two codes, an entry may name just the second code's register.
    const bool names_the_second =
        extra.kind == ExtraKind::offcore && named == std::vector{extra.msr + 1} &&
        entry.event->other_events.size() + entry.event->other_umasks.size() != 0;
    if (value != 0 && !named.empty() && std::ranges::find(named, extra.msr) == named.end() &&
        !names_the_second) {
        report(platform, entry, Severity::error,
               fmt::format("names MSR {}, but its event code uses MSR {}", hex(named.front()),
                           hex(extra.msr)),
               out)
            .expect(Field::msr, named.front(), extra.msr);
    } else if (extra.kind != ExtraKind::offcore && (value & ~extra.valid_mask) != 0) {
        report(platform, entry, Severity::warning,
               fmt::format("has the {} value {}, but Linux accepts only the bits {}",
                           field_name(extra.kind), hex(value), hex(extra.valid_mask)),
               out);
    } else if (value == 0 && entry.book->is_vendor() && entry.event->name != entry.event->family &&
               extra.kind != ExtraKind::snoop && !has_words(entry.event->key, "0")) {
        report(platform, entry, Severity::warning,
               fmt::format("gives no value for MSR {}, which its event code needs", hex(extra.msr)),
               out);
    }
}

void check_entry(const Platform& platform, const Entry& entry,
                 const std::vector<ExtraRegister>& registers, Observations& out) {
    const auto extra = std::ranges::find(registers, entry.code.selector(), &ExtraRegister::code);
    if (extra != registers.end()) {
        check_with_register(platform, entry, *extra, out);
        return;
    }
    // A register that evcheck has never heard of may be new; a known one goes with known codes.
    const std::vector<std::uint64_t>& named = entry.event->msr_indexes;
    const bool is_known_register =
        named.empty() ||
        std::ranges::find(registers, named.front(), &ExtraRegister::msr) != registers.end();
    if (entry.code[Field::extra] != 0 && is_known_register) {
        report(
            platform, entry, Severity::warning,
            fmt::format("gives an MSR value that Linux ignores, because code {} has no extra MSR",
                        hex(entry.code.selector())),
            out);
    }
}

/// Where evcheck knows no registers, the table's other entries with the code show what it takes.
void check_against_table(const Platform& platform, const Book& book, Observations& out) {
    const auto msr_of = [](const Entry* entry) {
        return entry->event->msr_indexes.empty() || entry->code[Field::extra] == 0
                   ? 0
                   : entry->event->msr_indexes.front();
    };
    std::map<std::uint64_t, Entries> by_selector;
    for (const Entry& entry : book.entries) {
        by_selector[entry.code.selector()].push_back(&entry);
    }
    for (const auto& [selector, entries] : by_selector) {
        std::vector<std::uint64_t> msrs(entries.size());
        std::ranges::transform(entries, msrs.begin(), msr_of);
        const auto usual = majority_of(msrs);
        for (const Entry* entry : entries) {
            if (usual && usual->value != 0 && msr_of(entry) != usual->value &&
                entry->event->name != entry->event->family) {
                report(
                    platform, *entry, Severity::warning,
                    fmt::format("gives no value for MSR {}, unlike {} other entries with its code",
                                hex(usual->value), usual->count),
                    out)
                    .expected = "MSR " + hex(usual->value);
            }
        }
    }
}

} // namespace

void check_extra_msr(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        if (!is_core_pmu(platform.pmu)) {
            continue;
        }
        const auto& registers = extra_registers(platform.cpu(), platform.pmu);
        for (const Book* book : platform.books) {
            if (!registers && book->is_vendor()) {
                check_against_table(platform, *book, out);
            }
            for (const Entry& entry : book->entries) {
                if (book->info().states_msr && entry.code[Field::extra] != 0 &&
                    entry.event->msr_indexes.empty()) {
                    report(platform, entry, Severity::error,
                           "gives an MSR value, but names no MSR to write it to", out);
                } else if (registers && entry.event->encodable && entry.is_programmable) {
                    check_entry(platform, entry, *registers, out);
                }
            }
        }
    }
}

} // namespace evcheck
