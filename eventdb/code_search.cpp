#include "eventdb/code_search.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/resolve.hpp"

#include <algorithm>

namespace evcheck {
namespace {

/// Tables give the events of fixed counters placeholders in the place of these codes.
bool may_be_fixed(const RawConfig& raw, const Pmu& layout) {
    static const auto rows = hardware::all_facts("fixed_events.txt");
    return std::ranges::any_of(rows, [&](const DataRow& row) {
        return (row.text("kind") == "fixed") == is_core_pmu(layout.name) &&
               (row.number("config") & 0xff) == (raw.config & 0xff);
    });
}

} // namespace

void CodeSearch::add(const RawConfig& raw, const Pmu& layout) {
    pmus.emplace(layout.kind());
    const FormatField* event = layout.field("event");
    if (event == nullptr || event->extract({0xff}) != 0xff || may_be_fixed(raw, layout)) {
        events.set(); // the tables' event code need not be the low byte of config
        return;
    }
    events.set(raw.config & 0xff);
    // Another CPU may file the code under that of its first offcore register.
    for (const CpuModel& model : cpu_models()) {
        for (const CoreType& core : model.cores) {
            if (is_core_pmu(layout.name) && !hardware::has_numbered_events(model.ids.front())) {
                events.set(comparable(raw, model.ids.front(), core.pmu).config & 0xff);
            }
        }
    }
}

bool CodeSearch::covers(std::string_view pmu) const {
    return is_core_pmu(pmu) ? std::ranges::any_of(pmus, is_core_pmu) : pmus.contains(pmu_kind(pmu));
}

bool CodeSearch::is_on_uncore() const {
    return !std::ranges::all_of(pmus, is_core_pmu);
}

bool CodeSearch::includes(const CodeSearch& other) const {
    return (other.events & ~events).none() &&
           std::ranges::all_of(other.pmus, [&](const std::string& pmu) { return covers(pmu); });
}

} // namespace evcheck
