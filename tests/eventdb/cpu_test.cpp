#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/libpfm/assignment.hpp"
#include "eventdb/support/text.hpp"
#include "support/build_path.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <algorithm>

using namespace evcheck;
using namespace evcheck::test;

namespace {

std::string ids_of(std::string_view name) {
    return join(to_strings(select_cpus(name)), " ");
}

std::string qemu_cpu(const CpuId& cpu, unsigned stepping) {
    return join({"qemu64",
                 cpu.vendor == Vendor::amd ? "vendor=AuthenticAMD" : "vendor=GenuineIntel",
                 "family=" + std::to_string(cpu.family), "model=" + std::to_string(cpu.model),
                 "stepping=" + std::to_string(stepping)},
                ",");
}

/// The core tables among check_events' "Detected PMU models".
std::vector<std::string> detected_core_tables(std::string_view output) {
    std::vector<std::string> tables;
    for (const std::string_view line : words(output.substr(output.find("Detected PMU")), "\n")) {
        const auto cells = split(line, ',');
        const auto is_other = [&](const char* part) { return contains(cells[1], part); };
        if (line.starts_with("\t[") &&
            std::ranges::none_of(std::vector{"perf", "rapl", "_unc", "_l3", "_nb", "ix86arch"},
                                 is_other)) {
            tables.emplace_back(cells[1]);
        }
    }
    return tables;
}

} // namespace

TEST_CASE("every way of naming a CPU selects the same model") {
    for (const char* name : {"GenuineIntel-6-4F", "genuineintel-6-4f-1", "06_4F", "06_4FH", "BDX",
                             "bdx", "broadwell-ep", "Broadwell-EX", "broadwellx"}) {
        CAPTURE(name);
        CHECK(ids_of(name) == "GenuineIntel-6-4F");
    }
    CHECK(ids_of("bdw_ep") == "GenuineIntel-6-4F GenuineIntel-6-56");
    CHECK(ids_of("wsm_dp") == "GenuineIntel-6-2C GenuineIntel-6-2F");
    CHECK(ids_of("AuthenticAMD-25-11") == "AuthenticAMD-25-11");
}

TEST_CASE("the stepping tells Skylake-SP from Cascade Lake") {
    CHECK(find_model(select_cpus("GenuineIntel-6-55-3").at(0))->code == "SKX");
    CHECK(find_model(select_cpus("GenuineIntel-6-55-B").at(0))->code == "CLX");
    CHECK(select_cpus("GenuineIntel-6-55").size() == 2);
}

TEST_CASE("an unknown CPU is refused with the nearest names") {
    CHECK(mentions(error_of([] { select_cpus("broadwel-ep"); }), "nearest: broadwell-ep"));
    CHECK(mentions(error_of([] { select_cpus("GenuineIntel-6-XY"); }), "unknown CPU"));
}

TEST_CASE("every model's ids lead back to it, and its data rows can be read") {
    for (const CpuModel& model : cpu_models()) {
        for (const CpuId& cpu : model.ids) {
            CAPTURE(to_string(cpu));
            CHECK(find_model(cpu) == &model);
            CHECK(builtin_pmus(cpu).front().field("event") != nullptr);
            const auto& registers = extra_registers(cpu);
            CHECK((offcore_bits(cpu).empty() || !registers || !registers->empty()));
        }
    }
}

TEST_CASE("the map of libpfm4's tables is the library's own detection, under QEMU", "[system]") {
    if (!has_program("qemu-x86_64") || !has_program(build_path("tests/check_events"))) {
        return;
    }
    const auto assigned = libpfm::assign_pmus({.all_cpus = true}, libpfm::Reach::core);
    for (const CpuId& cpu : known_cpus()) {
        if (&hardware::target_of(cpu) != &hardware::x86_target) {
            continue;
        }
        CAPTURE(to_string(cpu));
        const auto detected = detected_core_tables(
            run_process({"qemu-x86_64", "-cpu", qemu_cpu(cpu, cpu.stepping.value_or(1)),
                         build_path("tests/check_events")},
                        {.environment = {"LIBPFM_FORCE_PMU"}})
                .out);
        const auto ours = std::ranges::find_if(assigned, [&](const libpfm::AssignedPmu& table) {
            return std::ranges::count(table.cpus, cpu) > 0;
        });
        // The library lists a superseded name before the one it encodes with.
        CHECK((ours == assigned.end() ? "" : ours->pmu.name) ==
              (detected.empty() ? "" : detected.back()));
    }
}

TEST_CASE("on the host, libpfm4's detection overrules the map, under QEMU", "[system]") {
    if (!has_program("qemu-x86_64")) {
        return;
    }
    // The map knows no K8 steppings; from stepping 2 on, the library calls model 5 revision C.
    const CpuId k8{Vendor::amd, 15, 5};
    const ProcessResult result =
        run_process({"qemu-x86_64", "-cpu", qemu_cpu(k8, 8), program_path(), "RETIRED_INSTRUCTIONS",
                     "--source", "libpfm"});
    CHECK(mentions(result.out, "amd64_k8_revc::RETIRED_INSTRUCTIONS"));
    CHECK(mentions(result.out, "AuthenticAMD-15-5"));
}
