// The name, the description or another field implies a modifier that the entry lacks.
#include "eventdb/hardware/pmu_facts.hpp"
#include "validator/equivalence.hpp"
#include "validator/hints.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"
#include "validator/thresholds.hpp"

#include <bit>

namespace evcheck {
namespace {

void check_threshold(const Entry& entry, Observations& out) {
    const auto threshold = named_threshold(entry);
    // Nehalem and Westmere name a threshold of 0, which the hardware cannot take.
    if (threshold && threshold->named != threshold->encoded && threshold->named != 0) {
        out.add(entry, Severity::error,
                fmt::format("{} has the threshold {} in its name, but encodes {}.",
                            entry.event->name, threshold->named, threshold->encoded))
            .expect(threshold->corrected);
    }
}

void check_idle_flags(const Entry& entry, Observations& out) {
    const Code& code = entry.code;
    if (code[Field::cmask] != 0) {
        return;
    }
    if (code[Field::invert] != 0 && entry.book->is_core) {
        out.add(entry, Severity::warning,
                fmt::format("{} sets inv without a cmask, so the hardware ignores inv.",
                            entry.event->name))
            .expect(code.with(Field::cmask, 1));
    } else if (code[Field::edge] != 0 && edge_needs_cmask(*entry.book)) {
        Observation& observation = out.add(
            entry, Severity::warning,
            fmt::format(
                "{} sets edge without a cmask. On this core, all of Intel's edge events have one.",
                entry.event->name));
        observation.expect(code.with(Field::cmask, 1)).cause = "edge";
    }
}

void check_port(const Entry& entry, Observations& out) {
    const std::uint64_t ports = entry.code[Field::port_mask];
    // Only events that filter by traffic class also filter by port.
    if (entry.code[Field::fc_mask] == 0) {
        return;
    }
    if (ports == 0 && has_words(entry.member, "ALL_PARTS")) {
        const bool has_all_in_umask = std::countr_one(entry.code[Field::umask]) >= 4;
        out.add(entry, has_all_in_umask ? Severity::note : Severity::warning,
                fmt::format("{} names all ports, but its port mask selects none.",
                            entry.event->name))
            .expect(entry.code.with(Field::port_mask, 0xff));
    }
    const auto part = number_after(entry.event->key, "PART");
    constexpr std::uint64_t parts = 8;
    if (part && *part < parts && ports != std::uint64_t{1} << *part) {
        const bool is_in_umask = ports == 0 && entry.code[Field::umask] == std::uint64_t{1}
                                                                               << *part;
        out.add(entry, is_in_umask ? Severity::note : Severity::error,
                fmt::format("{} names port {}, but its port mask selects {}.", entry.event->name,
                            *part, describe_bits(ports)))
            .expect(entry.code.with(Field::port_mask, std::uint64_t{1} << *part));
    }
}

/// "Cycles with at least one ..." beside a sibling that counts the same source without a threshold.
void check_description(const Catalog& catalog, const Entry& entry, Observations& out) {
    if (entry.code.is_plain() && entry.book->with_code(entry.code).size() > 1 &&
        entry.event->alias_of.empty() && hints_at(*entry.event, Hint::condition) &&
        !catalog.is_confirmed(entry)) {
        out.add(entry, Severity::warning,
                fmt::format(
                    "{} is meant to count cycles in which a condition holds, but has no cmask.",
                    entry.event->name))
            .found = describe(Field::cmask, 0);
    }
}

bool has_any_thread(const Book& book) {
    const CpuId& cpu = book.cpus.front();
    return builtin_pmu(cpu, book.pmu).field("any") != nullptr &&
           !trait({cpu, std::string(book.pmu)}, hardware::Trait::any_thread_refused);
}

/// X_ANY or CORE_X beside X means both threads of the core, where the register has that bit.
void check_any_thread(const Catalog& catalog, const Entry& entry, Observations& out) {
    const std::string& key = entry.event->key;
    if (entry.code[Field::any_thread] != 0 || !entry.event->alias_of.empty() ||
        !(key.ends_with("_ANY") || has_words(entry.member, "CORE"))) {
        return;
    }
    const std::string per_thread =
        key.ends_with("_ANY") ? key.substr(0, key.size() - 4) : replace_all(key, "_CORE", "");
    const Entry* plain = catalog.find(*entry.book, per_thread);
    if (plain != nullptr && plain != &entry && !plain->member.empty() &&
        plain->code == entry.code && plain->event->alias_of.empty() &&
        has_any_thread(*entry.book)) {
        out.add(entry, Severity::warning,
                fmt::format("{} is named for both threads of a core, but is encoded like {}.",
                            entry.event->name, plain->event->name))
            .expect(entry.code.with(Field::any_thread, 1));
    }
}

/// All its many siblings have a counter mask.
void check_family(const Catalog& catalog, const Entries& family, Observations& out) {
    const auto lacks_cmask = [](const Entry* entry) { return entry->code[Field::cmask] == 0; };
    if (family.size() > threshold::fewest_masked_siblings.value &&
        std::ranges::count_if(family, lacks_cmask) == 1) {
        const Entry& entry = **std::ranges::find_if(family, lacks_cmask);
        const bool is_the_base = std::ranges::count_if(family, [&](const Entry* sibling) {
                                     return sibling->code.selector() == entry.code.selector();
                                 }) > 1;
        if (!is_the_base && !catalog.is_confirmed(entry)) {
            out.add(entry, Severity::warning,
                    fmt::format("{} has no cmask, but the other {} entries of its family have one.",
                                entry.event->name, family.size() - 1))
                .found = describe(Field::cmask, 0);
        }
    }
}

} // namespace

void check_implied_modifier(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        for (const Entry& entry : book.entries) {
            if (!entry.is_programmable || !entry.event->encodable || entry.is_offcore) {
                continue;
            }
            check_threshold(entry, out);
            check_idle_flags(entry, out);
            check_port(entry, out);
            if (book.is_core) {
                check_description(catalog, entry, out);
                check_any_thread(catalog, entry, out);
            }
        }
        for (const Entries& family : book.families) {
            check_family(catalog, family, out);
        }
    }
}

} // namespace evcheck
