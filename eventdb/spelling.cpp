#include "eventdb/spelling.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/loaders/likwid_numbers.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace evcheck {
namespace {

std::string likwid_options(const Encoding& wanted, const Encoding& preset) {
    std::string options;
    if (wanted.cmask != preset.cmask) {
        options += ":THRESHOLD=" + hex(wanted.cmask);
    }
    options += wanted.edge && !preset.edge ? ":EDGEDETECT" : "";
    options += wanted.invert && !preset.invert ? ":INVERT" : "";
    options += wanted.any_thread && !preset.any_thread ? ":ANYTHREAD" : "";
    return options;
}

std::string likwid_core_counter(const Event& event) {
    const bool is_fixed =
        event.counters.kind == CounterKind::fixed && event.source() == Source::likwid;
    const bool has_mask =
        event.counters.mask != 0 && (is_fixed || event.counters.kind == CounterKind::general);
    return fmt::format(":{}{}", is_fixed ? "FIXC" : "PMC",
                       has_mask ? std::countr_zero(event.counters.mask) : 0);
}

/// The options that turn a listed entry's extra register or filter into the match's.
std::string likwid_register_options(const Match& match, const Event& listed) {
    const std::uint64_t value = match.event.raw.config1;
    if (value == listed.raw.config1) {
        return "";
    }
    const CpuId cpu = layout_cpu(match);
    if (listed.is_core()) {
        const ExtraRegister* extra = find_extra_register(cpu, listed.pmu, listed.raw.config);
        const int shift = std::countr_one(offcore_request_mask(cpu, listed.pmu));
        return extra == nullptr || extra->kind != ExtraKind::offcore
                   ? ":MATCH0=" + hex(value)
                   : fmt::format(":MATCH0={:#x}:MATCH1={:#x}", value ^ (value >> shift << shift),
                                 value >> shift);
    }
    std::string options;
    for (const auto& [name, option] :
         {std::pair{"filter_state", "STATE"}, std::pair{"filter_opc", "OPCODE"},
          std::pair{"filter_nid", "NID"}, std::pair{"filter_tid", "TID"}}) {
        const FormatField* field = builtin_pmu(cpu, listed.pmu).field(name);
        if (field != nullptr && field->extract(match.event.raw) != field->extract(listed.raw)) {
            options += fmt::format(":{}={:#x}", option, field->extract(match.event.raw));
        }
    }
    return options;
}

std::string numbered_likwid_spelling(const Event& event, const CpuId& cpu) {
    const auto entry = loaders::likwid_entry_for(cpu, event.raw.config);
    if (!entry || event.raw.config1 != 0) {
        return "";
    }
    const std::string counter = entry->counters == "PMC" ? "PMC0" : entry->counters;
    if (event.source() == Source::likwid && event.line != 0) {
        return fmt::format("{}:{}", event.name, counter);
    }
    return entry->columns.empty() ? fmt::format("GENERIC_EVENT:{}:CONFIG={:#x}:UMASK={:#x}",
                                                counter, entry->code, entry->umask)
                                  : "";
}

} // namespace

CpuId layout_cpu(const Match& match) {
    if (!match.cpus.empty()) {
        return match.cpus.front();
    }
    return {hardware::vendor_in(match.event.table->name)};
}

std::string perf_spelling(const Match& match, const Database& database) {
    const Event& event = match.event;
    if (!event.encodable) {
        return "";
    }
    const Pmu& layout = database.pmu(layout_cpu(match), event.pmu);
    // The entry's own PMU may be one particular box.
    return (event.is_core() && hardware::table_pmu(layout_cpu(match), layout.name) == event.pmu
                ? layout.name
                : event.pmu) +
           perf_spelling(event.raw, layout, layout_cpu(match)).substr(layout.name.size()) +
           match.modifiers;
}

std::optional<std::string> perf_raw_spelling(const Match& match, const Database& database) {
    const Event& event = match.event;
    const auto raw = perf_raw_spelling(event.raw, database.pmu(layout_cpu(match), event.pmu));
    if (!raw || !event.encodable) {
        return std::nullopt;
    }
    return match.modifiers.empty() ? *raw : *raw + ':' + match.modifiers;
}

std::string likwid_spelling(const Match& match) {
    const Event& event = match.event;
    const std::string kernel = contains(match.modifiers, "k") ? ":KERNEL" : "";
    if (const CpuId cpu = layout_cpu(match);
        hardware::has_numbered_events(cpu) && event.is_core()) {
        const std::string spelling = numbered_likwid_spelling(event, cpu);
        return spelling.empty() ? "" : spelling + kernel;
    }
    const std::vector<Event>& entries = event.table->events;
    const auto listed = event.source() == Source::likwid
                            ? std::ranges::find(entries, event.line, &Event::line)
                            : entries.end();
    if (listed != entries.end()) {
        return event.name + (event.is_core() ? likwid_core_counter(event) : "") +
               likwid_options(event.encoding, listed->encoding) +
               likwid_register_options(match, *listed) + kernel;
    }
    const Encoding& fields = event.encoding;
    const bool is_plain = event.is_core() && event.encodable && event.raw.config1 == 0 &&
                          event.counters.kind != CounterKind::fixed && fields.event != 0 &&
                          fields.umask_ext == 0 && fields.others.empty();
    if (!is_plain) {
        return "";
    }
    return fmt::format("GENERIC_EVENT{}:CONFIG={:#x}:UMASK={:#x}{}{}", likwid_core_counter(event),
                       fields.event, fields.umask, likwid_options(fields, {}), kernel);
}

} // namespace evcheck
