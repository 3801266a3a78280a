#include "eventdb/decode.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/numbered_codes.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

namespace evcheck {
namespace {

/// The widest terms that together make up exactly `bits`; none if they cannot.
std::vector<std::string> cover(const Table& table, OffcorePart part, std::uint64_t bits) {
    std::vector<std::string> names;
    for (std::uint64_t left = bits; left != 0;) {
        const OffcoreTerm* best = nullptr;
        for (const OffcoreTerm& term : table.offcore_terms) {
            const bool fits = term.part == part && (term.value & ~bits) == 0;
            if (fits && std::popcount(term.value & left) >
                            (best == nullptr ? 0 : std::popcount(best->value & left))) {
                best = &term;
            }
        }
        if (best == nullptr) {
            return {};
        }
        names.push_back(best->name);
        left &= ~best->value;
    }
    return names;
}

void add_composed_names(const Database& database, const CpuId& cpu, Decoded& decoded) {
    const std::uint64_t requests = offcore_request_mask(cpu, decoded.pmu);
    const RawConfig wanted = comparable(decoded.raw, cpu, decoded.pmu);
    for (const Table* table : database.tables_for(cpu)) {
        const auto is_own = [&](const Match& match) {
            return match.event.source() == table->source;
        };
        const auto request = cover(*table, OffcorePart::request, wanted.config1 & requests);
        const auto response = cover(*table, OffcorePart::response, wanted.config1 & ~requests);
        if (request.empty() || response.empty() || std::ranges::any_of(decoded.names, is_own)) {
            continue;
        }
        const std::string name =
            fmt::format("OFFCORE_RESPONSE_0:{}:{}", join(request, ":"), join(response, ":"));
        // Only a name that encodes back to the same value is one.
        for (Match& match : find_by_name(database, {cpu}, name)) {
            if (is_own(match) && comparable(match.event.raw, cpu, decoded.pmu) == wanted) {
                decoded.names.push_back(std::move(match));
            }
        }
    }
}

/// From each source that has no entry with the very code, those that count the same.
void add_further_codes(const Database& database, const CpuId& cpu, Decoded& decoded) {
    const std::uint64_t code = decoded.raw.config;
    const std::uint64_t counter = hardware::target_of(cpu).counter_bits;
    const std::vector<Match> exact = decoded.names;
    for (const Table* table : database.tables_for(cpu)) {
        if (std::ranges::count(exact, table->source,
                               [](const Match& match) { return match.event.source(); }) != 0) {
            continue;
        }
        for (const Event& event : table->events) {
            // Without its counter, a code may be any of several events.
            const bool is_vaguer =
                (event.raw.config & ~counter) == code && event.raw.config != code;
            if (event.encodable && event.is_core() && !is_vaguer &&
                (hardware::are_one_event(cpu, code, event.raw.config) ||
                 std::ranges::count(event.other_events, code) != 0)) {
                decoded.names.push_back({event, {cpu}});
            }
        }
    }
}

/// Small for a likely slip, and nothing for an unrelated event.
std::optional<int> distance(const Encoding& code, const Encoding& entry) {
    const int flags = (code.cmask != entry.cmask ? 1 : 0) + (code.edge != entry.edge ? 1 : 0) +
                      (code.invert != entry.invert ? 1 : 0) +
                      (code.any_thread != entry.any_thread ? 1 : 0);
    const int extra = std::popcount(code.extra ^ entry.extra);
    const int umask = std::popcount(code.umask ^ entry.umask) +
                      std::popcount(code.umask_ext ^ entry.umask_ext) +
                      std::popcount(code.port_mask ^ entry.port_mask);
    if (code.event == entry.event) {
        return flags + extra + (umask == 0 ? 0 : 4 + umask);
    }
    if (code.event == entry.umask && code.umask == entry.event) {
        return 3 + flags + extra;
    }
    const bool is_one_bit_off = umask == 0 && std::has_single_bit(code.event ^ entry.event);
    return is_one_bit_off ? std::optional(40 + flags + extra) : std::nullopt;
}

void add_nearest(const Database& database, const CpuId& cpu, Decoded& decoded) {
    constexpr std::size_t most = 3;
    const Pmu& layout = database.pmu(cpu, decoded.pmu);
    const RawConfig wanted = comparable(decoded.raw, cpu, decoded.pmu);
    const Encoding code = unpack(wanted, layout);
    std::multimap<int, const Event*> ranked;
    for (const Table* table : database.tables_for(cpu)) {
        for (const Event& event : table->events) {
            if (!event.encodable || pmu_kind(event.pmu) != decoded.pmu) {
                continue;
            }
            if (const auto far =
                    distance(code, unpack(comparable(event.raw, cpu, decoded.pmu), layout))) {
                ranked.emplace(*far, &event);
            }
        }
    }
    for (const auto& [far, event] : ranked) {
        const auto is_same = [raw = event->raw](const NearName& near) {
            return near.event->raw == raw;
        };
        if (decoded.nearest.size() == most || far > ranked.begin()->first + 8) {
            break;
        }
        if (std::ranges::none_of(decoded.nearest, is_same)) {
            const bool is_swap =
                code.event != event->encoding.event && code.event == event->encoding.umask;
            decoded.nearest.push_back(
                {event, is_swap ? "event and umask the other way round"
                                : describe_difference(comparable(event->raw, cpu, decoded.pmu),
                                                      wanted, layout, cpu)});
        }
    }
}

} // namespace

std::vector<Match> find_by_terms(const Database& database, const std::vector<CpuId>& cpus,
                                 const EventSpec& spec) {
    std::vector<Match> matches;
    const auto add = [&](Match match) {
        const auto same = std::ranges::find_if(matches, [&](const Match& earlier) {
            return earlier.event.table == match.event.table &&
                   earlier.event.name == match.event.name && earlier.event.raw == match.event.raw;
        });
        if (same == matches.end()) {
            match.modifiers = spec.modifiers;
            matches.push_back(std::move(match));
        } else {
            same->cpus.push_back(match.cpus.front());
        }
    };
    for (const CpuId& cpu : cpus) {
        for (Selection& selection : resolve(database, cpu, spec)) {
            if (selection.entry && selection.entry->raw != selection.raw) {
                // A name with further terms, which libpfm4 was not asked about.
                Event& event = *selection.entry;
                event.raw = selection.raw;
                event.encoding = unpack(event.raw, database.pmu(cpu, selection.pmu));
                event.libpfm.reset();
                add({std::move(event), {cpu}});
            } else if (selection.entry) {
                for (Match& match : find_by_name(database, {cpu}, selection.entry->name)) {
                    if (pmu_kind(match.event.pmu) == selection.pmu) {
                        add(std::move(match));
                    }
                }
            } else {
                std::ranges::for_each(decode(database, cpu, selection.pmu, selection.raw).names,
                                      add);
            }
        }
    }
    return matches;
}

std::string describe_difference(const RawConfig& other, const RawConfig& base, const Pmu& pmu,
                                const CpuId& cpu) {
    struct Sides {
        std::uint64_t other = 0;
        std::uint64_t base = 0;
    };
    std::map<std::string, Sides> fields;
    for (const FieldValue& field : field_values(other, pmu, cpu)) {
        fields[field.name].other = field.value;
    }
    for (const FieldValue& field : field_values(base, pmu, cpu)) {
        fields[field.name].base = field.value;
    }
    std::vector<std::string> differences;
    for (const auto& [name, sides] : fields) {
        if (sides.other != sides.base) {
            differences.push_back(
                fmt::format("{} {:#x}, not {:#x}", name, sides.other, sides.base));
        }
    }
    return join(differences, "; ");
}

Decoded decode(const Database& database, const CpuId& cpu, std::string_view pmu, RawConfig raw) {
    raw.config = hardware::without_control_bits(raw.config, cpu, pmu);
    Decoded decoded{.pmu = std::string(hardware::table_pmu(cpu, pmu)), .raw = raw};
    for (const Event* event : find_by_config(database, cpu, pmu, raw)) {
        decoded.names.push_back({*event, {cpu}});
    }
    if (hardware::has_numbered_events(cpu) && is_core_pmu(pmu)) {
        add_further_codes(database, cpu, decoded);
    }
    const ExtraRegister* extra =
        is_core_pmu(pmu) ? find_extra_register(cpu, pmu, raw.config) : nullptr;
    if (extra != nullptr && extra->kind == ExtraKind::offcore) {
        add_composed_names(database, cpu, decoded);
    }
    for (const PmuAlias& alias :
         decoded.names.empty() ? database.pmu(cpu, pmu).aliases : std::vector<PmuAlias>{}) {
        for (Match& match : find_by_name(database, {cpu}, alias.name)) {
            if (match.event.pmu == decoded.pmu && match.event.raw == raw) {
                decoded.names.push_back(std::move(match));
            }
        }
    }
    if (decoded.names.empty()) {
        add_nearest(database, cpu, decoded);
    }
    return decoded;
}

} // namespace evcheck
