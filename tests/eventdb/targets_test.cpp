// Arm64 and POWER CPUs by their names, ids and sysfs files.
#include "eventdb/cpu_models.hpp"
#include "eventdb/database.hpp"
#include "eventdb/decode.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

namespace evcheck::test {

TEST_CASE("Arm and POWER CPUs are found by core, product, MIDR and PVR", "[targets]") {
    using Case = std::pair<const char*, const char*>;
    for (const auto& [name, model] :
         {Case{"Neoverse N1", "neoverse-n1"}, Case{"graviton2", "neoverse-n1"},
          Case{"Ampere Altra Max", "neoverse-n1"}, Case{"0x41d0c", "neoverse-n1"},
          Case{"0x00000000413fd0c1", "neoverse-n1"}, Case{"AWS Graviton3E", "neoverse-v1"},
          Case{"CPU implementer : 0x41 CPU variant : 0x1 CPU part : 0xd40", "neoverse-v1"},
          Case{"grace", "neoverse-v2"}, Case{"41d4f", "neoverse-v2"}, Case{"n2", "neoverse-n2"},
          Case{"46001", "a64fx"}, Case{"c0ac3", "ampereone"}, Case{"0x420f5160", "thunderx2"},
          Case{"Cortex-X1", "cortex-x1"}, Case{"004b", "power8"}, Case{"0x004e1202", "power9"},
          Case{"2.2 (pvr 004e 1202)", "power9"}, Case{"POWER10 (architected)", "power10"},
          Case{"0x00820200", "power11"},
          // x86 signatures that look like such ids.
          Case{"0x50654", "skylake-sp"}, Case{"0x00800f12", "zen1"}}) {
        CAPTURE(name);
        CHECK(find_model(select_cpus(name).at(0)) == find_model(select_cpus(model).at(0)));
    }
    CHECK(to_string(parse_cpu_id("0x413fd0c1").value_or(CpuId{})) == "0x413fd0c1");
    CHECK(describe(select_cpus("0x413fd0c1").at(0)) == "neoverse-n1 (0x41d0c)");
    CHECK(describe(select_cpus("0x510fc000").at(0)) == "0x51c00");
}

TEST_CASE("a sysfs tree tells each kind of Arm core, and the POWER model", "[targets]") {
    const TempDir arm;
    for (const auto& [cpu, midr] :
         {std::pair{"cpu0", "0x00000000412fd050"}, std::pair{"cpu2", "0x00000000412fd050"},
          std::pair{"cpu10", "0x00000000414fd0b0"}}) {
        arm.write(std::string("devices/system/cpu/") + cpu + "/regs/identification/midr_el1", midr);
    }
    CHECK(to_strings(hardware::cpus_in_sysfs(arm.path())) ==
          std::vector<std::string>{"0x412fd050", "0x414fd0b0"});
    const TempDir power;
    power.write("devices/system/cpu/modalias", "cpu:type:power9:feature:,0001,0002\n");
    CHECK(describe(hardware::cpus_in_sysfs(power.path())) == "power9");
}

TEST_CASE("an Arm core PMU is spelled with the machine's own name for it", "[targets]") {
    const CpuId cpu = select_cpus("neoverse-n1").at(0);
    Database database;
    CHECK(perf_spelling({0x17}, database.pmu(cpu, "cpu"), cpu) == "armv8_pmuv3/event=0x17/");
    database.set_machine(
        {cpu}, {{.name = "armv8_neoverse_n1", .fields = {{"event", ConfigWord::config, 0xffff}}}});
    CHECK(perf_spelling({0x17}, database.pmu(cpu, "armv8_pmuv3"), cpu) ==
          "armv8_neoverse_n1/event=0x17/");
}

TEST_CASE("each architecture has its own control bits", "[targets]") {
    CHECK(decode({}, select_cpus("grace").at(0), "cpu", {0x8000040}).raw.config == 0x40);
    CHECK(decode({}, select_cpus("power9").at(0), "cpu", {0x500fa}).raw.config == 0x500fa);
}

} // namespace evcheck::test
