#include "eventdb/loaders/likwid_encoding.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/loaders/likwid_numbers.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <bit>

namespace evcheck::loaders {
namespace {

const DataRow* box_of(const CpuId& cpu, std::string_view counter) {
    static Memo<std::pair<CpuId, std::string>, const DataRow*> memo;
    return memo.get({cpu, std::string(counter)}, [&]() -> const DataRow* {
        const auto& rows = hardware::facts_for("likwid_boxes.txt", cpu);
        const auto row = std::ranges::find_if(rows, [&](const DataRow& candidate) {
            return glob_matches(candidate.text("counter"), counter);
        });
        return row == rows.end() || row->text("PMU").empty() ? nullptr : &*row;
    });
}

/// A socket has one U-box and one power unit, so there the number is that of the counter.
bool is_single_unit(std::string_view name) {
    return name == "UBOX" || name == "WBOX" || name == "PCU";
}

/// "PMC0|PMC1" and "CBOX0C2" name counters; "PMC" and "CBOX0" leave the choice open.
Counters counters_of(std::string_view list) {
    Counters counters{.kind = contains(list, "FIX") ? CounterKind::fixed : CounterKind::general};
    for (const std::string_view name : words(list, "|")) {
        const std::size_t letter = name.find_last_not_of("0123456789");
        const auto number = parse_number(name.substr(letter + 1));
        if (letter == std::string_view::npos || !number || *number > 63 ||
            (name[letter] != 'C' && !is_single_unit(name.substr(0, letter + 1)))) {
            return {.kind = counters.kind};
        }
        counters.mask |= std::uint64_t{1} << *number;
    }
    return counters;
}

bool apply_common_option(const FieldValue& option, Encoding& encoding) {
    if (option.name == "THRESHOLD") {
        encoding.cmask = option.value;
    } else if (option.name == "EDGE") {
        encoding.edge = option.value != 0;
    } else if (option.name == "INVERT") {
        encoding.invert = option.value != 0;
    } else if (option.name == "ANYTHREAD") {
        encoding.any_thread = option.value != 0;
    } else {
        return option.name == "COUNT_KERNEL";
    }
    return true;
}

std::string encode_core(const CpuId& cpu, const LikwidEntry& entry, Event& event) {
    Encoding& encoding = event.encoding;
    const ExtraRegister* extra = find_extra_register(cpu, "cpu", entry.umask << 8 | entry.code);
    const bool is_offcore = starts_with_ignoring_case(event.name, "OFFCORE_RESPONSE");
    const std::uint64_t cfg = entry.columns.empty() ? 0 : entry.columns[0];
    const std::uint64_t last = entry.columns.size() < 2 ? 0 : entry.columns[1];
    if (is_offcore) {
        constexpr std::uint64_t no_bit = 0xff;
        for (const std::uint64_t bit : entry.columns) {
            if (bit != no_bit && bit > 63) {
                return "offcore bit " + std::to_string(bit);
            }
            encoding.extra |= bit == no_bit ? 0 : std::uint64_t{1} << bit;
        }
    } else if (extra != nullptr && cfg == 0) {
        encoding.extra = last;
    } else {
        // cfg is bits 16 to 23 of the event select.
        encoding.edge = (cfg & 0x04) != 0;
        encoding.any_thread = (cfg & 0x20) != 0;
        encoding.invert = (cfg & 0x80) != 0;
        encoding.cmask = last;
    }
    for (const FieldValue& option : entry.options) {
        if (option.name == "MATCH0" && (is_offcore || extra != nullptr)) {
            encoding.extra |= option.value;
        } else if (option.name == "MATCH1" && is_offcore) {
            encoding.extra |= option.value << std::countr_one(offcore_request_mask(cpu));
        } else if (!apply_common_option(option, encoding)) {
            return "option " + option.name;
        }
    }
    return "";
}

bool apply_meaning(std::string_view meaning, std::uint64_t value, const Pmu& pmu,
                   Encoding& encoding) {
    const FormatField* field = pmu.field(meaning);
    if (value == 0) {
        return true;
    }
    if (meaning == "ext") { // written as 0x01, or in its place as 0x200000
        encoding.event |= 0x100;
    } else if (meaning == "umask_ext") {
        encoding.umask_ext = value;
    } else if (meaning == "port") {
        encoding.port_mask = value;
    } else if (meaning == "fc") {
        encoding.fc_mask = value;
    } else if (meaning == "port_and_fc") { // config:32-63, as in Intel's UMaskExt
        encoding.port_mask = value >> 4 & 0xfff;
        encoding.fc_mask = value >> 16;
    } else if (field != nullptr && field->word == ConfigWord::config1) {
        RawConfig raw{.config1 = encoding.extra};
        field->insert(raw, value);
        encoding.extra = raw.config1;
    } else if (field != nullptr) {
        encoding.others.push_back({std::string(meaning), value});
    }
    return field != nullptr || meaning == "ext" || meaning == "umask_ext" ||
           meaning.starts_with("port") || meaning == "fc";
}

std::string encode_uncore(const DataRow& box, const Pmu& pmu, const LikwidEntry& entry,
                          Event& event) {
    const auto columns = box.list("columns after the umask");
    for (std::size_t i = 0; i < entry.columns.size(); ++i) {
        if (!apply_meaning(i < columns.size() ? columns[i] : "", entry.columns[i], pmu,
                           event.encoding)) {
            return "a column after the umask";
        }
    }
    const auto meanings = box.list("options");
    if (std::ranges::count(meanings, "counter") > 0 && event.counters.mask != 0) {
        apply_meaning("counter", static_cast<unsigned>(std::countr_zero(event.counters.mask)), pmu,
                      event.encoding);
    }
    for (const FieldValue& option : entry.options) {
        const auto known = std::ranges::find_if(
            meanings, [&](std::string_view pair) { return split(pair, '=')[0] == option.name; });
        const std::string_view meaning = known == meanings.end() ? "" : split(*known, '=').back();
        if (!apply_common_option(option, event.encoding) &&
            !apply_meaning(meaning, option.value, pmu, event.encoding)) {
            return "option " + option.name;
        }
    }
    return "";
}

std::string encode_numbered(const CpuId& cpu, const LikwidEntry& entry, Event& event) {
    const std::vector<std::uint64_t> codes = likwid_codes(cpu, entry);
    if (codes.empty()) {
        return "its umask or a number after it";
    }
    event.encoding = {.event = codes.front()};
    event.other_events.assign(codes.begin() + 1, codes.end());
    return entry.options.empty() ? "" : "option " + entry.options.front().name;
}

} // namespace

std::string encode_likwid_entry(TableBuilder& builder, const LikwidEntry& entry, Event& event) {
    const std::string_view counter =
        std::string_view(entry.counters).substr(0, entry.counters.find('|'));
    event.counters = counters_of(entry.counters);
    event.encoding.event = entry.code;
    event.encoding.umask = entry.umask;
    if (counter.starts_with("PMC") && hardware::has_numbered_events(builder.cpu())) {
        event.pmu = builder.table().core_pmu;
        return encode_numbered(builder.cpu(), entry, event);
    }
    // On AMD, LIKWID's "fixed counters" are the APERF, MPERF and IRPERF registers.
    if (counter.starts_with("PMC") ||
        (counter.starts_with("FIXC") && builder.cpu().vendor == Vendor::intel)) {
        event.pmu = builder.table().core_pmu;
        builder.set_folded_umask(event, entry.umask);
        return encode_core(builder.cpu(), entry, event);
    }
    const DataRow* box = box_of(builder.cpu(), counter);
    if (box == nullptr) {
        event.pmu = "likwid_" + to_lower(counter.substr(0, counter.find_first_of("0123456789", 2)));
        event.encodable = false;
        return "";
    }
    event.pmu = box->text("PMU");
    builder.set_folded_umask(event, entry.umask);
    return encode_uncore(*box, builder.layout(event.pmu), entry, event);
}

} // namespace evcheck::loaders
