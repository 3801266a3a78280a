// Plans for Arm machines, made on any other. tests/rig/arm64_test.py carries such plans out.
#include "eventdb/cpu_models.hpp"
#include "simulated_machine.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <set>

namespace evcheck::test {
namespace {

TEST_CASE("where Arm cores differ, the first one's tables are not tested on the others") {
    Machine machine = typical_machine(select_cpus("cortex-a55").front());
    const Pmu core = machine.pmus.front();
    machine.pmus = {core, core};
    for (const unsigned cpu : {0U, 1U}) {
        machine.pmus[cpu].name = "armv8_pmuv3_" + std::to_string(cpu);
        machine.pmus[cpu].cpus = {cpu};
    }
    const TempDir folder;
    const std::string table = folder.write("cortex-a55/events.json",
                                           R"([{"EventName": "LD_RETIRED", "EventCode": "0x06"}])");

    std::set<std::string> events;
    for (const PlannedCounter& counter :
         distinct_counters(plan_for(machine, {{Experiment::core_events}}, {table}))) {
        events.insert(counter.event);
    }
    CHECK(events.contains("armv8_pmuv3_0/event=0x6/"));
    CHECK_FALSE(events.contains("armv8_pmuv3_1/event=0x6/"));
    CHECK(events.contains("armv8_pmuv3_1/event=0x8/"));
}

} // namespace
} // namespace evcheck::test
