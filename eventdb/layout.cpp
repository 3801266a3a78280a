#include "eventdb/layout.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

// Intel's ExtSel. The kernel publishes it as event bit 8 on QPI boxes only.
constexpr std::uint64_t event_extension_bit = std::uint64_t{1} << 21;

bool hides_event_extension(const Pmu& pmu) {
    const FormatField* event = pmu.field("event");
    return (pmu.kind() == "uncore_pcu" || pmu.kind() == "uncore_ubox") && event != nullptr &&
           event->mask == 0xff;
}

/// The tables give a PCU's occupancy selector as the top two bits of a umask.
const FormatField* umask_field(const Pmu& pmu) {
    static const FormatField implied{"umask", ConfigWord::config, 0xff00};
    const FormatField* field = pmu.field("umask");
    return field == nullptr && pmu.field("occ_sel") != nullptr ? &implied : field;
}

const FormatField* threshold_field(const Pmu& pmu) {
    for (const std::string_view name : {"cmask", "thresh", "threshold"}) {
        if (const FormatField* field = pmu.field(name)) {
            return field;
        }
    }
    return nullptr;
}

/// Gives the word's value to the fields that cover it, or else whole under `word_name`.
void add_word(std::vector<FieldValue>& values, RawConfig raw, const Pmu& pmu, ConfigWord word,
              const char* word_name) {
    const FormatField whole{word_name, word, ~std::uint64_t{0}};
    const std::uint64_t value = whole.extract(raw);
    std::vector<FieldValue> own;
    for (const FormatField& field : pmu.fields) {
        // A bbox's counter is part of its event, so it is given even if it is 0.
        // Linux defines the PCU's occ_edge as config:14-51, across other fields.
        if (field.word == word && field.name != "occ_edge" &&
            (field.extract(raw) != 0 || field.name == "event" || field.name == "counter")) {
            own.push_back({field.name, field.extract(raw)});
            field.insert(raw, 0);
        }
    }
    if (whole.extract(raw) == 0) {
        values.insert(values.end(), own.begin(), own.end());
    } else {
        values.push_back({word_name, value});
    }
}

} // namespace

RawConfig pack(const Encoding& encoding, const Pmu& pmu) {
    RawConfig raw{.config1 = encoding.extra};
    const auto put = [&](const FormatField* field, std::uint64_t value) {
        if (field != nullptr) {
            field->insert(raw, value);
        }
    };
    const auto put_named = [&](std::string_view name, std::uint64_t value) {
        if (value != 0) {
            put(pmu.field(name), value);
        }
    };
    put_named("event", encoding.event);
    put(umask_field(pmu), (encoding.umask & 0xff) | encoding.umask_ext << 8);
    if (encoding.cmask != 0) {
        put(threshold_field(pmu), encoding.cmask);
    }
    put_named("edge", encoding.edge ? 1 : 0);
    put_named("inv", encoding.invert ? 1 : 0);
    put_named("eq", encoding.equal ? 1 : 0);
    put_named("ch_mask", encoding.port_mask);
    put_named("fc_mask", encoding.fc_mask);
    for (const FieldValue& other : encoding.others) {
        put_named(other.name, other.value);
    }
    // Also where the kernel no longer publishes "any": the entry still asks for that bit.
    if (encoding.any_thread && is_core_pmu(pmu.name)) {
        raw.config |= std::uint64_t{1} << 21;
    }
    if ((encoding.event & 0x100) != 0 && hides_event_extension(pmu)) {
        raw.config |= event_extension_bit;
    }
    raw.config |= encoding.unnamed_bits;
    return raw;
}

Encoding unpack(const RawConfig& raw, const Pmu& pmu) {
    RawConfig rest = raw;
    const auto take = [&](const FormatField* field) -> std::uint64_t {
        if (field == nullptr) {
            return 0;
        }
        const std::uint64_t value = field->extract(rest);
        field->insert(rest, 0);
        return value;
    };
    Encoding encoding{.event = take(pmu.field("event")), .extra = raw.config1};
    const std::uint64_t umask = take(umask_field(pmu));
    encoding.umask = umask & 0xff;
    encoding.umask_ext = umask >> 8;
    encoding.cmask = take(threshold_field(pmu));
    encoding.edge = take(pmu.field("edge")) != 0;
    encoding.invert = take(pmu.field("inv")) != 0;
    if ((rest.config & event_extension_bit) != 0 && hides_event_extension(pmu)) {
        encoding.event |= 0x100;
        rest.config &= ~event_extension_bit;
    }
    if (rest.config == 0 && rest.config2 == 0) {
        return encoding;
    }
    encoding.any_thread = take(pmu.field("any")) != 0;
    encoding.equal = take(pmu.field("eq")) != 0;
    encoding.port_mask = take(pmu.field("ch_mask"));
    encoding.fc_mask = take(pmu.field("fc_mask"));
    for (const FormatField& field : pmu.fields) {
        if (field.word != ConfigWord::config1 && field.name != "occ_edge" &&
            field.extract(rest) != 0) {
            encoding.others.push_back({field.name, take(&field)});
        }
    }
    std::ranges::sort(encoding.others);
    encoding.unnamed_bits = rest.config;
    return encoding;
}

std::vector<FieldValue> field_values(const RawConfig& raw, const Pmu& pmu, const CpuId& cpu) {
    std::vector<FieldValue> values;
    add_word(values, raw, pmu, ConfigWord::config, "config");
    if (!is_core_pmu(pmu.name) || hardware::has_numbered_events(cpu)) {
        add_word(values, raw, pmu, ConfigWord::config1, "config1");
    } else if (raw.config1 != 0) {
        const ExtraRegister* extra = find_extra_register(cpu, pmu.name, raw.config);
        const FormatField* field = extra == nullptr ? nullptr : pmu.field(field_name(extra->kind));
        const bool fits = field != nullptr && raw.config1 <= field->max_value();
        values.push_back({fits ? field->name : "config1", raw.config1});
    }
    add_word(values, raw, pmu, ConfigWord::config2, "config2");
    if (values.empty()) {
        values.push_back({"config", 0});
    }
    return values;
}

EventSpec perf_spec(const RawConfig& raw, const Pmu& pmu, const CpuId& cpu) {
    EventSpec spec{.form = SpecForm::terms, .pmu = pmu.name};
    for (const auto& [name, value] : field_values(raw, pmu, cpu)) {
        const FormatField* field = pmu.field(name);
        const bool decimal = field != nullptr && (field->max_value() == 1 || name == "ldlat" ||
                                                  field == threshold_field(pmu));
        spec.terms.push_back({name, decimal ? std::to_string(value) : hex(value)});
    }
    return spec;
}

std::string perf_spelling(const RawConfig& raw, const Pmu& pmu, const CpuId& cpu) {
    return to_string(perf_spec(raw, pmu, cpu));
}

std::optional<std::string> perf_raw_spelling(const RawConfig& raw, const Pmu& pmu) {
    if (!is_core_pmu(pmu.name) || pmu.name.starts_with("cpu_") || raw.config1 != 0 ||
        raw.config2 != 0) {
        return std::nullopt;
    }
    return fmt::format("r{:x}", raw.config);
}

} // namespace evcheck
