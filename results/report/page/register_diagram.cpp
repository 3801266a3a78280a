#include "results/report/page/register_diagram.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <tuple>

namespace evcheck::page {
namespace {

std::vector<FormatField> fields_of_word(const Pmu& pmu, ConfigWord word) {
    std::vector<FormatField> fields;
    std::ranges::copy_if(pmu.fields, std::back_inserter(fields),
                         [&](const FormatField& field) { return field.word == word; });
    return fields;
}

/// With the bits that the tables use and that Linux's format files leave out.
std::vector<FormatField> config_fields(const Pmu& pmu) {
    std::vector<FormatField> fields = fields_of_word(pmu, ConfigWord::config);
    fields.push_back({"event", ConfigWord::config, pack({.event = ~std::uint64_t{0}}, pmu).config});
    fields.push_back({"any", ConfigWord::config, pack({.any_thread = true}, pmu).config});
    return fields;
}

void name_offcore_bits(const CpuId& cpu, const Pmu& pmu, RegisterDiagram& diagram) {
    // In the order of OffcoreGroup.
    constexpr auto groups =
        std::to_array<const char*>({"request", "any", "supplier", "snoop", "other"});
    diagram.fields.push_back({groups[0], ConfigWord::config1, offcore_request_mask(cpu, pmu.name)});
    for (const char* group : std::span(groups).subspan(1)) {
        diagram.fields.push_back({group, ConfigWord::config1, 0});
    }
    for (const OffcoreBit& bit : offcore_bits(cpu, pmu.name)) {
        const std::uint64_t mask = std::uint64_t{1} << bit.bit;
        diagram.fields.at(static_cast<std::size_t>(bit.group)).mask |= mask;
        if (((diagram.found ^ diagram.expected) & mask) != 0) {
            diagram.meanings.push_back(
                {std::string(bit.meaning.empty() ? bit.name : bit.meaning), bit.bit});
        }
    }
}

RegisterDiagram second_word(const RawConfig& found, const RawConfig& expected, const CpuId& cpu,
                            const Pmu& pmu) {
    RegisterDiagram diagram{"config1", found.config1, expected.config1};
    // A core's fields all share this word, and the event decides which of them it holds.
    const ExtraRegister* extra = find_extra_register(cpu, pmu.name, expected.config);
    if (extra == nullptr) {
        if (!is_core_pmu(pmu.name)) {
            diagram.fields = fields_of_word(pmu, ConfigWord::config1);
        }
    } else if (extra->kind == ExtraKind::offcore) {
        name_offcore_bits(cpu, pmu, diagram);
    } else if (const FormatField* field = pmu.field(field_name(extra->kind))) {
        diagram.fields = {*field};
    }
    return diagram;
}

std::vector<RegisterDiagram> differing_words(const RawConfig& found, const RawConfig& expected,
                                             const CpuId& cpu, const Pmu& pmu) {
    std::vector<RegisterDiagram> diagrams;
    if (found.config != expected.config) {
        diagrams.push_back({"config", found.config, expected.config, config_fields(pmu)});
    }
    if (found.config1 != expected.config1) {
        diagrams.push_back(second_word(found, expected, cpu, pmu));
    }
    if (found.config2 != expected.config2) {
        diagrams.push_back(
            {"config2", found.config2, expected.config2, fields_of_word(pmu, ConfigWord::config2)});
    }
    return diagrams;
}

int bits_between(const RawConfig& a, const RawConfig& b) {
    return std::popcount(a.config ^ b.config) + std::popcount(a.config1 ^ b.config1) +
           std::popcount(a.config2 ^ b.config2);
}

Encoding with_old_value(const Encoding& encoding, Correction correction) {
    correction.new_value = correction.old_value;
    return corrected_encoding(encoding, correction);
}

std::vector<RegisterDiagram> draw_corrections(const EntryChange& change, const CpuId& cpu) {
    const Pmu& pmu = builtin_pmu(cpu, change.corrections.front().pmu);
    const bool has_raw = change.entry != nullptr && change.entry->raw;
    Encoding found = has_raw ? unpack(*change.entry->raw, pmu) : Encoding{};
    Encoding expected = found;
    std::vector<RegisterDiagram> alone;
    for (const Correction& each : change.corrections) {
        if (each.field == Field::precise || each.field == Field::msr) {
            continue; // neither is a set of bits
        }
        // A mask of counters, or a value that overflows its field, has no place in the register.
        const bool has_place = bits_between(pack(with_old_value({}, each), pmu),
                                            pack(corrected_encoding({}, each), pmu)) ==
                               std::popcount(each.old_value ^ each.new_value);
        if (has_place && (has_raw || each.field == Field::extra)) {
            found = with_old_value(found, each);
            expected = corrected_encoding(expected, each);
        } else if (each.old_value != each.new_value) {
            alone.push_back({std::string(to_string(each.field)), each.old_value, each.new_value});
        }
    }
    std::vector<RegisterDiagram> diagrams =
        differing_words(pack(found, pmu), pack(expected, pmu), cpu, pmu);
    diagrams.insert(diagrams.end(), alone.begin(), alone.end());
    return diagrams;
}

std::string file_of(const auto& entry) {
    return entry.location ? entry.location->file : "";
}

std::vector<EntryChange> corrected_entries(const Finding& finding,
                                           const std::vector<Correction>& corrections,
                                           const CpuId& usual_cpu) {
    const auto key = [](const auto& entry) {
        return std::tuple(entry.table, entry.event, entry.pmu, file_of(entry));
    };
    using Key = decltype(key(Evidence{}));
    std::map<Key, const Evidence*> entries;
    for (const Evidence& item : finding.evidence) {
        entries.try_emplace(key(item), &item);
    }
    std::vector<EntryChange> changes;
    std::map<std::pair<Key, std::vector<CpuId>>, std::size_t> places;
    for (const Correction& each : corrections) {
        const auto [place, is_new] = places.try_emplace({key(each), each.cpus}, changes.size());
        if (is_new) {
            changes.push_back({.entry = entries[key(each)]});
        }
        changes[place->second].corrections.push_back(each);
    }
    for (EntryChange& change : changes) {
        const std::vector<CpuId>& cpus = change.corrections.front().cpus;
        change.diagrams = draw_corrections(change, cpus.empty() ? usual_cpu : cpus.front());
    }
    return changes;
}

/// The reverse of describe(): "umask 0x1, cmask 2", "counters 0-3". Other words are left out.
std::map<Field, std::uint64_t> values_in_words(std::string_view text) {
    std::map<Field, std::uint64_t> values;
    if (constexpr std::string_view lead = "counters "; text.starts_with(lead)) {
        for (const unsigned counter :
             parse_number_list(text.substr(lead.size())).value_or(std::vector<unsigned>{})) {
            values[Field::counters] |= counter < 64 ? std::uint64_t{1} << counter : 0;
        }
        return values;
    }
    for (const std::string_view part : split(text, ',')) {
        const auto value = parse_number(part.substr(part.rfind(' ') + 1));
        for (const Field field : all_fields) {
            if (value && describe(field, *value) == part) {
                values[field] = *value;
            }
        }
    }
    return values;
}

/// The first release marked no entry as faulty, and gave the first entry's values only in words.
std::vector<Correction> corrections_in_words(const Finding& finding) {
    const Evidence& entry = finding.evidence.front();
    const auto expected = values_in_words(finding.expected);
    std::vector<Correction> corrections;
    for (const auto& [field, found] : values_in_words(entry.is_faulty ? "" : finding.found)) {
        if (expected.contains(field) && expected.at(field) != found) {
            corrections.push_back({entry.event, field, found, expected.at(field), entry.table,
                                   entry.pmu, entry.location, finding.cpus});
        }
    }
    return corrections;
}

/// Other rules also cite entries that are meant to differ, such as the parts of a union.
bool compares_two_encodings(const Finding& finding) {
    return finding.aspect == Aspect::encoding &&
           (finding.rule.ends_with("-mismatch") || finding.rule == "lone-departure");
}

/// The same name in another table, or else the first entry that the finding holds against it.
const Evidence* rival_of(const Evidence& entry, const Finding& finding) {
    // Where a table contradicts itself, both sides are suspect.
    const bool all_are_faulty = std::ranges::all_of(finding.evidence, &Evidence::is_faulty);
    const Evidence* rival = nullptr;
    for (const Evidence& item : finding.evidence) {
        if ((item.is_faulty && !all_are_faulty) || !item.raw || item.raw == entry.raw ||
            item.pmu != entry.pmu) {
            continue;
        }
        if (all_are_faulty || name_key(item.event) == name_key(entry.event)) {
            return &item;
        }
        if (rival == nullptr && std::ranges::count(finding.events, item.event) == 0) {
            rival = &item;
        }
    }
    return rival;
}

} // namespace

std::vector<EntryChange> entry_changes(const Finding& finding) {
    const CpuId cpu = finding.cpus.empty() ? CpuId{} : finding.cpus.front();
    if (!finding.corrections.empty()) {
        return corrected_entries(finding, finding.corrections, cpu);
    }
    if (finding.picture || finding.evidence.empty() || !finding.evidence.front().raw) {
        return {};
    }
    if (const auto stated = corrections_in_words(finding); !stated.empty()) {
        return corrected_entries(finding, stated, cpu);
    }
    const Evidence& entry = finding.evidence.front();
    const Evidence* rival = compares_two_encodings(finding) ? rival_of(entry, finding) : nullptr;
    if (rival == nullptr || !entry.raw || !rival->raw) {
        return {};
    }
    return {
        {.entry = &entry,
         .rival = rival,
         .diagrams = differing_words(*entry.raw, *rival->raw, cpu, builtin_pmu(cpu, entry.pmu))}};
}

} // namespace evcheck::page
