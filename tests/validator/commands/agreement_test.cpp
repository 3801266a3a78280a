// lint and explain must say the same of one code on one CPU.
#include "../sample_tables.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::test {
namespace {

std::set<std::string> flagged_by_lint(const SampleTables& tables, std::string_view rule) {
    std::set<std::string> names;
    for (const Finding& finding : tables.findings(rule)) {
        names.insert(finding.events.begin(), finding.events.end());
    }
    return names;
}

bool explain_finds(ExplainSetup& setup, const std::string& line, std::string_view rule) {
    return std::ranges::count(setup.explain(line).findings, rule, &Finding::rule) != 0;
}

} // namespace

TEST_CASE("lint and explain confine the same codes to some counters", "[explain]") {
    const std::string model =
        GENERATE("PNR", "NHM-EX", "WSM-EX", "JKT", "IVT", "HSX", "BDX", "SKX", "ICX", "SPR", "GNR");
    const CpuId cpu = select_cpus(model).front();
    const unsigned counters = find_core_design(cpu)->general_counters_without_smt;
    ExplainSetup setup(cpu, false, {}, {.smt = false});
    std::vector<Sample> samples;
    std::set<std::string> confined;
    for (std::uint64_t event = 1; event < 0xff; ++event) {
        const std::uint64_t umask = event == 0xa3 || event == 0xa4 ? 8 : 1;
        // These take a second value, or a fixed counter besides.
        if (find_extra_register(cpu, "cpu", umask << 8 | event) != nullptr || event == 0x3c ||
            event == 0xc0) {
            continue;
        }
        const std::string name = fmt::format("r{:02x}{:02x}", umask, event);
        samples.push_back({name, {.event = event, .umask = umask}});
        std::string group = name;
        for (unsigned i = 1; i < counters; ++i) {
            group += "," + name;
        }
        if (explain_finds(setup, "perf stat -e {" + group + "} ls", "group-fit")) {
            confined.insert(name);
        }
    }
    SampleTables tables;
    for (Event& event : tables.add(Source::intel, model, samples).events) {
        event.counters = {.kind = CounterKind::general, .mask = (std::uint64_t{1} << counters) - 1};
    }
    CAPTURE(model);
    CHECK_FALSE(confined.empty());
    CHECK(flagged_by_lint(tables, "impossible-counter") == confined);
}

TEST_CASE("lint and explain expect zero of the same offcore values", "[explain]") {
    const std::string model = GENERATE("WSM-EX", "JKT", "IVT", "HSX", "BDX", "SKL", "SKX", "ICX",
                                       "SPR", "SLM", "SNR", "SRF");
    const CpuId cpu = select_cpus(model).front();
    const ExtraRegister& offcore = extra_registers(cpu)->front();
    ExplainSetup setup(cpu, false);
    std::vector<Sample> samples;
    std::set<std::string> zero;
    for (const std::uint64_t base : {0x0UL, 0x1UL, 0x10000UL, 0x80001UL, 0x200000001UL}) {
        for (unsigned bit = 0; bit < 64; ++bit) {
            const std::uint64_t value = base | std::uint64_t{1} << bit;
            if ((value & ~offcore.valid_mask) != 0) {
                continue;
            }
            const std::string name = fmt::format("OFFCORE_RESPONSE_{:X}_{}", base, bit);
            samples.push_back(
                {name, {.event = offcore.code & 0xff, .umask = offcore.code >> 8, .extra = value}});
            if (explain_finds(
                    setup, fmt::format("cpu/config={:#x},offcore_rsp={:#x}/", offcore.code, value),
                    "offcore-zero")) {
                zero.insert(name);
            }
        }
    }
    SampleTables tables;
    tables.add(Source::intel, model, samples);
    CAPTURE(model);
    CHECK_FALSE(zero.empty());
    CHECK(zero.size() < samples.size());
    CHECK(flagged_by_lint(tables, "offcore-zero") == zero);
}

} // namespace evcheck::test
