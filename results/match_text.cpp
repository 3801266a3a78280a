#include "results/match_text.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/numbered_codes.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/spelling.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

namespace evcheck {
namespace {

using Group = std::vector<const Match*>;

/// Matches that select the same thing, in the order in which they first appear.
std::vector<Group> group_by_encoding(const std::vector<Match>& matches) {
    const auto identity = [](const Match& match) {
        const Event& event = match.event;
        return std::tuple(pmu_kind(event.pmu), event.encodable,
                          comparable(event.raw, layout_cpu(match), event.pmu));
    };
    std::vector<Group> groups;
    for (const Match& match : matches) {
        const auto same = std::ranges::find_if(
            groups, [&](const Group& group) { return identity(*group[0]) == identity(match); });
        (same == groups.end() ? groups.emplace_back() : *same).push_back(&match);
    }
    return groups;
}

std::vector<CpuId> cpus_of(const Group& group) {
    std::vector<CpuId> cpus;
    for (const Match* match : group) {
        cpus.insert(cpus.end(), match->cpus.begin(), match->cpus.end());
    }
    sort_unique(cpus);
    return cpus;
}

std::string name_cpus(const std::vector<CpuId>& cpus) {
    if (cpus.empty() || (cpus[0].family == 0 && cpus[0].model == 0)) {
        return "a model that evcheck does not know";
    }
    return cpus.size() == 1 ? describe(cpus[0]) : describe(cpus);
}

/// The distinct, non-empty values that the group's matches give.
template <typename Get>
std::vector<std::string> distinct(const Group& group, Get get) {
    std::vector<std::string> values;
    for (const Match* match : group) {
        std::string value(get(*match));
        if (!value.empty() && std::ranges::find(values, value) == values.end()) {
            values.push_back(std::move(value));
        }
    }
    return values;
}

std::string sources_of(const Group& group) {
    return join(distinct(group, [](const Match& match) { return to_string(match.event.source()); }),
                ", ");
}

std::string row(std::string_view label, std::string_view text) {
    return text.empty() ? "" : wrap(printable(text), fmt::format("  {:<10}", label));
}

std::string rows(std::string_view label, const std::vector<std::string>& texts) {
    std::string lines;
    for (const std::string& text : texts) {
        lines += row(lines.empty() ? label : "", text);
    }
    return lines;
}

/// One value if the sources agree, and else each with who says so.
template <typename Get>
std::string property_row(std::string_view label, const Group& group, Get get) {
    std::vector<std::string> values = distinct(group, get);
    for (std::string& value : values.size() > 1 ? std::span(values) : std::span<std::string>()) {
        Group holders = group;
        std::erase_if(holders, [&](const Match* match) { return get(*match) != value; });
        value += fmt::format(" [{}]", sources_of(holders));
    }
    return row(label, join(values, ", "));
}

std::string fields_row(const RawConfig& raw, const Pmu& layout, const CpuId& cpu) {
    std::vector<std::string> fields;
    for (const FieldValue& field : field_values(raw, layout, cpu)) {
        fields.push_back(fmt::format("{} {:#x}", field.name, field.value));
    }
    return row("fields", join(fields, ", "));
}

std::string offcore_rows(const RawConfig& raw, std::string_view pmu,
                         const std::vector<CpuId>& cpus) {
    const ExtraRegister* extra =
        is_core_pmu(pmu) && !cpus.empty() ? find_extra_register(cpus[0], pmu, raw.config) : nullptr;
    if (extra == nullptr || extra->kind != ExtraKind::offcore) {
        return "";
    }
    std::string lines = row("offcore", fmt::format("{:#x} in MSR {:#x}", raw.config1, extra->msr));
    for (unsigned bit = 0; bit < 64; ++bit) {
        std::map<std::string, std::vector<CpuId>> meanings;
        for (const CpuId& cpu : (raw.config1 >> bit & 1) == 0 ? std::vector<CpuId>{} : cpus) {
            const auto& known = offcore_bits(cpu, pmu);
            const auto own = std::ranges::find(known, bit, &OffcoreBit::bit);
            meanings[own == known.end() ? "(no meaning on record)"
                                        : fmt::format("{}: {}", own->name, own->meaning)]
                .push_back(cpu);
        }
        for (const auto& [meaning, where] : meanings) {
            lines += wrap(meanings.size() == 1 ? meaning
                                               : fmt::format("{}, on {}", meaning, describe(where)),
                          fmt::format("            bit {:<3} ", bit));
        }
    }
    return lines;
}

std::string libpfm_line(const Match& match) {
    if (!match.event.libpfm) {
        return "";
    }
    std::string codes;
    for (const std::uint64_t code : match.event.libpfm->codes) {
        codes += ' ' + hex(code);
    }
    return codes.substr(1) + " for " + match.event.libpfm->request;
}

std::string source_line(const Match& match) {
    const Event& event = match.event;
    const Table& table = *event.table;
    const std::string file =
        is_libpfm_source(table) ? table.path.substr(table.path.rfind('/') + 1) : table.name;
    const std::string name = event.line == 0 ? table.name : fmt::format("{}:{}", file, event.line);
    return fmt::format("{} {}{}{}{}", to_string(table.source), table.version,
                       table.version.empty() ? "" : ", ", name,
                       event.deprecated ? ", deprecated" : "");
}

bool is_vendors_own(const Match* match) {
    return source_info(match->event.source()).authority == Authority::vendor;
}

/// The vendor's wording where there is one.
std::string description_of(Group group) {
    std::ranges::stable_partition(group, is_vendors_own);
    const auto texts = distinct(group, [](const Match& match) { return match.event.description; });
    return texts.empty() ? "" : texts[0];
}

std::string spelling_rows(Group group, const Database& database) {
    const Match& first = *group[0];
    std::string lines = rows("libpfm4", distinct(group, libpfm_line));
    if (first.event.encodable) {
        lines += fields_row(first.event.raw, database.pmu(layout_cpu(first), first.event.pmu),
                            layout_cpu(first));
        std::vector<std::string> perf{perf_spelling(first, database)};
        if (const auto raw = perf_raw_spelling(first, database)) {
            perf.insert(perf.begin(), *raw);
        }
        lines += rows("perf", perf);
    } else {
        lines += row("perf", "no encoding for perf_event_open is known");
    }
    // LIKWID's own name first; for its generic form, a source that knows the counters.
    std::ranges::stable_sort(group, {}, [](const Match* match) {
        return std::pair(match->event.source() != Source::likwid, match->event.counters.mask == 0);
    });
    return lines + row("LIKWID", likwid_spelling(*group[0]));
}

std::string property_rows(const Group& group) {
    // perf's and LIKWID's lists of counters are Intel's with less detail.
    Group intel = group;
    std::erase_if(intel, std::not_fn(is_vendors_own));
    return property_row(
               "counters", intel.empty() ? group : intel,
               [](const Match& match) { return describe_counters(match.event.counters); }) +
           property_row("PEBS", group,
                        [](const Match& match) { return to_string(match.event.pebs); }) +
           property_row("errata", group, [](const Match& match) { return match.event.errata; }) +
           property_row("filter", group, [](const Match& match) { return match.event.filter; });
}

/// Another group that answers for the same CPU and PMU.
const Group* rival_of(const Group& group, std::span<const Group> others) {
    const std::vector<CpuId> cpus = cpus_of(group);
    for (const Group& other : others) {
        const std::vector<CpuId> theirs = cpus_of(other);
        if (&other != &group && other[0]->event.pmu == group[0]->event.pmu &&
            other[0]->event.encodable && group[0]->event.encodable &&
            !hardware::are_one_event(layout_cpu(*group[0]), other[0]->event.raw.config,
                                     group[0]->event.raw.config) &&
            std::ranges::find_first_of(cpus, theirs) != cpus.end()) {
            return &other;
        }
    }
    return nullptr;
}

} // namespace

std::string render_lookup(const Lookup& lookup, const Database& database, const Style& style) {
    const std::vector<Group> groups = group_by_encoding(lookup.matches);
    std::vector<std::string> blocks;
    for (const Group& group : groups) {
        const Match& first = *group[0];
        const Event& event = first.event;
        const std::vector<CpuId> cpus = cpus_of(group);
        const std::string core = event.pmu.starts_with("cpu_") ? ", " + printable(event.pmu) : "";
        std::string block = style.paint(Tone::strong, printable(event.name)) +
                            fmt::format(" on {}{}\n", name_cpus(cpus), core);
        if (const Group* rival = rival_of(group, groups)) {
            const CpuId cpu = layout_cpu(first);
            block += style.paint(
                Tone::doubtful,
                row("differs",
                    fmt::format("from {}: {}", sources_of(*rival),
                                describe_difference(event.raw, (*rival)[0]->event.raw,
                                                    database.pmu(cpu, event.pmu), cpu))));
        }
        block += row("counts", description_of(group));
        if (event.name.starts_with("LLC-") && starts_with_ignoring_case(lookup.query, "L2-")) {
            block += row("note", "perf takes L2 for another name of LLC, the last-level cache, "
                                 "which on most CPUs is L3");
        }
        block += spelling_rows(group, database);
        block += offcore_rows(event.raw, event.pmu, cpus);
        block += property_rows(group);
        block += rows("source", distinct(group, source_line));
        blocks.push_back(std::move(block));
    }
    if (std::ranges::any_of(
            groups, [&](const Group& group) { return rival_of(group, groups) != nullptr; })) {
        blocks.push_back(style.paint(Tone::doubtful, "The sources disagree.") +
                         " 'evcheck lint' shows the evidence for each.\n");
    }
    return join(blocks, "\n");
}

std::string render_unknown(const Lookup& lookup, const std::vector<CpuId>& cpus,
                           const Database& database) {
    const bool is_kernels = std::ranges::any_of(lookup.elsewhere, [](const Match& match) {
        return source_info(match.event.source()).authority == Authority::kernel;
    });
    std::string text = wrap(
        is_kernels && !cpus.empty() && !hardware::has_numbered_events(cpus.front()) &&
                std::ranges::all_of(cpus, kernel_events_are_on_record)
            ? fmt::format("Linux 6.12 has no event {} on {}.", printable(lookup.query),
                          name_cpus(cpus))
            : fmt::format("No table has {} for {}.", printable(lookup.query), name_cpus(cpus)));
    if (!lookup.nearest_names.empty()) {
        text += "The nearest names:\n";
    }
    for (const std::string& name : lookup.nearest_names) {
        text += fmt::format("  {}\n", printable(name));
    }
    if (!lookup.elsewhere.empty()) {
        text += "These CPUs have it; choose one with --cpu:\n";
    }
    for (const Group& group : group_by_encoding(lookup.elsewhere)) {
        const std::string spelling = printable(perf_spelling(*group[0], database));
        const auto codes = distinct(group, libpfm_line);
        text += fmt::format("  {}{}  [{}]\n", spelling.empty() ? "(no perf encoding)" : spelling,
                            codes.empty() ? "" : "  " + codes[0].substr(0, codes[0].find(" for ")),
                            sources_of(group));
        text += wrap(describe(cpus_of(group)), "      ");
    }
    return text;
}

std::string render_decoding(const Decoding& decoding, const Database& database,
                            const Style& style) {
    const Decoded& decoded = decoding.decoded;
    const CpuId& cpu = decoding.cpus.front();
    const Pmu& layout = database.pmu(cpu, decoded.pmu);
    Group group;
    for (const Match& match : decoded.names) {
        group.push_back(&match);
    }
    std::vector<std::string> names =
        distinct(group, [](const Match& match) { return match.event.name; });
    for (std::string& name : names) {
        Group holders = group;
        std::erase_if(holders, [&](const Match* match) { return match->event.name != name; });
        name += fmt::format(" [{}]", sources_of(holders));
    }
    std::vector<std::string> nearest;
    nearest.reserve(decoded.nearest.size());
    for (const NearName& near : decoded.nearest) {
        nearest.push_back(fmt::format("{} [{}] has {}", near.event->name,
                                      to_string(near.event->source()), near.difference));
    }
    return style.paint(Tone::strong, printable(decoding.query)) +
           fmt::format(" on {}{}\n", name_cpus(decoding.cpus),
                       decoded.pmu.starts_with("cpu_") ? ", " + printable(decoded.pmu) : "") +
           (names.empty() ? row("name", "none in the loaded tables") : rows("name", names)) +
           rows("nearest", nearest) + row("counts", description_of(group)) +
           fields_row(decoded.raw, layout, cpu) +
           row("perf", perf_spelling(decoded.raw, layout, cpu)) +
           offcore_rows(decoded.raw, decoded.pmu, decoding.cpus) + property_rows(group);
}

std::string render_other_meanings(const Lookup& code) {
    constexpr std::size_t most_meanings = 6;
    std::vector<Group> groups;
    for (const Match& match : code.elsewhere) {
        const auto same = std::ranges::find_if(
            groups, [&](const Group& group) { return group[0]->event.key == match.event.key; });
        (same == groups.end() ? groups.emplace_back() : *same).push_back(&match);
    }
    std::ranges::stable_sort(groups, std::greater{}, [](const Group& group) {
        return std::pair(std::ranges::any_of(group, is_vendors_own), cpus_of(group).size());
    });
    std::vector<std::string> lines;
    for (const Group& group : std::span(groups).first(std::min(groups.size(), most_meanings))) {
        lines.push_back(fmt::format("{} [{}] on {}", group[0]->event.name, sources_of(group),
                                    describe(cpus_of(group))));
    }
    if (groups.size() > most_meanings) {
        lines.push_back(fmt::format("and {}; --json has them all",
                                    counted(groups.size() - most_meanings, "more name")));
    }
    return rows("elsewhere", lines);
}

std::string render_list(const std::vector<Match>& matches, const Database& database,
                        const Style& style) {
    std::map<std::tuple<bool, std::string_view, std::string_view, RawConfig>, Group> groups;
    for (const Match& match : matches) {
        const Event& event = match.event;
        groups[{!event.is_core(), event.key, event.pmu, event.raw}].push_back(&match);
    }
    std::string text;
    for (const auto& [order, group] : groups) {
        const std::string description = description_of(group);
        text +=
            fmt::format("{}  [{}]\n", style.paint(Tone::strong, printable(group[0]->event.name)),
                        sources_of(group));
        if (group[0]->event.encodable) {
            text += fmt::format("    {}\n", printable(perf_spelling(*group[0], database)));
        }
        text += description.empty() ? "" : wrap(printable(description), "    ");
    }
    return text;
}

} // namespace evcheck
