// A correct command draws no warning: every sound event of the public tables, in perf's spellings.
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "setup.hpp"
#include "support/catch.hpp"
#include "validator/lint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::test {
namespace {

/// The name_key()s of the events that a table rule faults or on which tables disagree.
std::set<std::string> disputed_names(const Database& database, const CpuId& cpu) {
    std::set<std::string> keys;
    for (const Finding& finding : lint(database, {cpu}).findings) {
        for (const std::string& name : finding.events) {
            if (finding.severity != Severity::note || !finding.corrections.empty()) {
                keys.insert(name_key(name));
            }
        }
    }
    return keys;
}

/// Entries that are only a part of an event, or whose meaning a table disputes without naming them.
bool is_incomplete_or_disputed(const Event& event, const CpuId& cpu) {
    const commands::Unit unit{cpu, std::string(pmu_kind(event.pmu))};
    if (trait(unit, commands::Trait::unregistered_pmu) ||
        (event.raw.config & trait(unit, commands::Trait::dropped_bits).value_or(0)) != 0) {
        return true; // Linux cannot select it
    }
    const ExtraRegister* extra =
        event.is_core() ? find_extra_register(cpu, event.pmu, event.raw.config) : nullptr;
    if (extra != nullptr && extra->kind == ExtraKind::offcore) {
        // libpfm4 calls bit 12 of Westmere-EX local DRAM.
        return event.raw.config1 == 0 || (event.raw.config1 & ~extra->valid_mask) != 0 ||
               (find_model(cpu)->code == "WSM-EX" && event.raw.config1 >> 8 == 0x10);
    }
    if (extra != nullptr && event.raw.config1 == 0) {
        return true; // the table leaves the register's value to the user
    }
    // A top-down share needs slots in its group, and libpfm4 passes on Intel's placeholder 0x200.
    return event.is_core() && ((event.raw.config & 0xf8ff) == 0x8000 || event.raw.config == 0x200);
}

void check_model(const CpuId& cpu) {
    ExplainSetup setup(cpu, true);
    const std::set<std::string> disputed = disputed_names(setup.database(), cpu);
    std::set<std::string> specs;
    for (const Table* table : setup.database().tables_for(cpu)) {
        for (const Event& event : table->events) {
            if (event.encodable && !disputed.contains(name_key(event.name)) &&
                !is_incomplete_or_disputed(event, cpu)) {
                const Pmu& pmu = setup.database().pmu(cpu, event.pmu);
                specs.insert(perf_spelling(event.raw, pmu, cpu));
            }
        }
    }
    for (const std::string& spec : specs) {
        commands::Explanation explanation = setup.explain("perf stat -a -e " + spec);
        // The tables name a caching agent's filter, and leave its value to the user.
        std::erase_if(explanation.findings, [&](const Finding& finding) {
            return finding.rule == "missing-field" && spec.starts_with("uncore_c");
        });
        INFO(fmt::format("{}: {}\n{}", describe(cpu), spec, summarise(explanation)));
        CHECK(is_quiet(explanation));
    }
}

} // namespace

TEST_CASE("the perf spelling of every sound event draws no warning", "[explain][sound]") {
    if (!has_shared()) {
        return;
    }
    for (const CpuModel& model : cpu_models_like({Vendor::intel})) {
        check_model(canonical(model.ids.front()));
    }
}

} // namespace evcheck::test
