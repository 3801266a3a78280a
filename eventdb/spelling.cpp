#include "eventdb/spelling.hpp"

#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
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
    return event.pmu +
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
    if (event.source() == Source::likwid) {
        const auto listed = std::ranges::find(event.table->events, event.line, &Event::line);
        return event.name + (event.is_core() ? likwid_core_counter(event) : "") +
               likwid_options(event.encoding, listed->encoding) + kernel;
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
