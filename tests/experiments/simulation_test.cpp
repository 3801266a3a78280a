#include "experiments/judge/judge.hpp"
#include "simulated_machine.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <algorithm>

namespace evcheck::test {
namespace {

using enum Verdict;

Result run(const Plan& plan, const Hardware& hardware, const Faults& faults = {},
           std::uint64_t seed = 1) {
    SimulatedMachine machine(hardware, faults, seed);
    Result result = measure(plan, machine, machine);
    judge_trials(result);
    return result;
}

Plan plan_of(const Hardware& hardware, Experiment experiment,
             const std::vector<std::string>& tables = {}) {
    return plan_for(SimulatedMachine(hardware).description(), {{experiment}}, tables);
}

Result run(const Hardware& hardware, Experiment experiment, const Faults& faults = {}) {
    return run(plan_of(hardware, experiment), hardware, faults);
}

std::ptrdiff_t count(const Result& result, Verdict verdict) {
    return std::ranges::count(result.checks, verdict, &Check::verdict);
}

bool blames(const Check& check, const std::string& source) {
    return check.verdict == fail && std::ranges::count(check.sources(), source) != 0;
}

/// Every check has this verdict, and mentions `why`.
void check_all(const Result& result, Verdict verdict, std::string_view why) {
    REQUIRE_FALSE(result.checks.empty());
    for (const Check& check : result.checks) {
        INFO(check.reason);
        CHECK(to_string(check.verdict) == to_string(verdict));
        CHECK(mentions(check.reason, why));
    }
}

} // namespace

TEST_CASE("on a simulated Westmere-EX, bits 14 and 13 pass and libpfm4's bit 12 fails") {
    const Result result = run(westmere_ex(), Experiment::offcore_uncore);
    // Against both mboxes and bboxes: 16 pairs, and libpfm4's version on the 4 local ones.
    CHECK(count(result, pass) == 32);
    CHECK(count(result, fail) == 8);
    for (const Check& check : result.checks) {
        CHECK(blames(check, "libpfm") == (check.raw->config1 == 0x10ff));
        CHECK((check.odd_one_out == Party::core) == (check.verdict == fail));
    }
    CHECK(outcome_of({result}) == Outcome::failed);
}

TEST_CASE("the bit sweep discovers each of Intel's three Westmere layouts") {
    const auto [hardware, found] =
        GENERATE(std::pair(westmere_ex(), "local DRAM on bit 14 and remote DRAM on bit 13"),
                 std::pair(westmere_ep(), "local DRAM on bit 12 and remote DRAM on bit 13"),
                 std::pair(westmere_single_socket_layout(),
                           "local DRAM on bit 13 and remote DRAM on bit 14"));
    const Result own = run(hardware, Experiment::bit_sweep);
    CHECK(mentions(own.notes.at(0), found));
    CHECK(count(own, fail) == (hardware.cpu == westmere_ex().cpu ? 1 : 0));

    // The finding comes from the counts: it is the same under another model's name and tables.
    Hardware disguised = hardware;
    disguised.cpu = "GenuineIntel-6-2E";
    const Result other = run(disguised, Experiment::bit_sweep);
    CHECK(mentions(other.notes.at(0), found));
    CHECK((count(other, fail) == 0) == (hardware.cpu == westmere_ex().cpu));
}

TEST_CASE("the bit sweep bears out Intel's Westmere-EX table and refutes libpfm4's") {
    if (!has_shared()) {
        return;
    }
    const Result result =
        run(plan_of(westmere_ex(), Experiment::bit_sweep, {shared_path("tables/intel-perfmon")}),
            westmere_ex());
    for (const Check& check : result.checks) {
        const bool local = check.quantity == "local DRAM reads";
        CHECK_FALSE(blames(check, "intel"));
        CHECK(blames(check, "libpfm") ==
              (local && check.sources() == std::vector<std::string>{"libpfm"}));
    }
    CHECK(count(result, pass) == 2);
    CHECK(count(result, fail) == 1);
}

TEST_CASE("the bit sweep also finds the supplier bits of a later CPU") {
    const Result result = run(sapphire_rapids(), Experiment::bit_sweep);
    CHECK(mentions(result.notes.at(0), "local DRAM on bit 26 and remote DRAM on bit 28"));
    check_all(result, pass, "responds on");
}

TEST_CASE("a core with one offcore register gets one value in each pass") {
    const Result result = run(nehalem_ep(), Experiment::bit_sweep);
    CHECK(result.trials.size() == 16);
    CHECK(std::ranges::count(result.counts, CountState::counted, &Count::state) ==
          std::ssize(result.counts));
    check_all(result, pass, "responds on");
}

TEST_CASE("faults of the machine get the right verdict") {
    const Hardware hardware = sapphire_rapids();
    const Plan plan = plan_of(hardware, Experiment::offcore_uncore);
    SECTION("none") {
        check_all(run(plan, hardware), pass, "counted");
    }
    SECTION("a dead channel") {
        check_all(run(plan, hardware, {.dead_channel = true}), fail,
                  "nothing came from uncore_imc_0/");
    }
    SECTION("a doubled core count") {
        check_all(run(plan, hardware, {.core_gain = 2}), fail, "the core's count is wrong");
    }
    SECTION("a doubled controller count") {
        const Result result = run(plan, hardware, {.controller_gain = 2});
        check_all(result, fail, "the memory controllers are wrong");
        CHECK_FALSE(blames(result.checks.front(), "libpfm"));
    }
    SECTION("controllers that all see few reads, as behind HBM in cache mode") {
        check_all(run(plan, hardware, {.controller_gain = 0.01}), inconclusive, "HBM");
    }
    SECTION("both doubled") {
        check_all(run(plan, hardware, {.core_gain = 2, .controller_gain = 2}), inconclusive,
                  "the workload cannot have read that much");
    }
    SECTION("nothing counts") {
        check_all(run(plan, hardware, {.core_gain = 0, .controller_gain = 0}), inconclusive,
                  "neither side");
    }
    SECTION("a noisy neighbour") {
        for (std::uint64_t seed = 0; seed < 100; ++seed) {
            check_all(run(plan, hardware, {.neighbour_lines_per_second = 2e7}, seed), inconclusive,
                      "");
        }
    }
    SECTION("multiplexing") {
        check_all(run(plan, hardware, {.another_profiler = true}), inconclusive, "multiplexed");
    }
    SECTION("misplaced pages") {
        check_all(run(plan, hardware, {.misplaced = 0.3}), inconclusive, "only 70% lay on node");
    }
    SECTION("misplaced pages that only the other socket's controllers show") {
        const Result result = run(plan, hardware, {.misplaced = 0.9, .hides_misplacement = true});
        CHECK(count(result, inconclusive) == 4);
    }
    SECTION("no permission") {
        const Result result = run(plan, hardware, {.unprivileged = true});
        check_all(result, skipped, "perf_event_paranoid is 2");
        CHECK(result.runs.empty());
        CHECK(outcome_of({result}) == Outcome::undecided);
    }
    SECTION("descriptors for one socket only") {
        check_all(run(plan, hardware, {.descriptors = 12}), pass, "counted");
    }
    SECTION("too few descriptors for that") {
        check_all(run(plan, hardware, {.descriptors = 5}), skipped, "ulimit -n");
    }
    SECTION("one node fails") {
        const Result result = run(plan, hardware, {.broken_node = 0});
        CHECK(count(result, skipped) == 2);
        CHECK(count(result, pass) == 2);
    }
}

TEST_CASE("with a dead mbox the home agents show that the core count is right") {
    const Result result = run(westmere_ex(), Experiment::offcore_uncore, {.dead_channel = true});
    for (const Check& check : result.checks) {
        if (check.raw->config1 != 0x10ff) {
            CHECK((check.verdict == pass) == (check.against == Party::home_agents));
            CHECK((check.odd_one_out == Party::controllers) ==
                  (check.against == Party::controllers));
            CHECK_FALSE(blames(check, "libpfm"));
        }
    }
}

TEST_CASE("of 1000 seeded runs no healthy one fails, and a 15% error is caught in 99%") {
    const Hardware hardware = GENERATE(nehalem_ep(), sapphire_rapids());
    const Plan plan = plan_of(hardware, Experiment::offcore_uncore);
    std::ptrdiff_t failed = 0;
    std::ptrdiff_t passed = 0;
    std::ptrdiff_t caught = 0;
    for (std::uint64_t seed = 0; seed < 1000; ++seed) {
        const Result healthy = run(plan, hardware, {}, seed);
        failed += count(healthy, fail);
        passed += count(healthy, pass) == 4 ? 1 : 0;
        const Result faulty = run(plan, hardware, {.core_gain = seed % 2 == 0 ? 1.15 : 0.85}, seed);
        caught += count(faulty, fail) == 4 ? 1 : 0;
    }
    CHECK(failed == 0);
    CHECK(passed >= 990);
    CHECK(caught >= 990);
}

TEST_CASE("an experimental recipe cannot fail") {
    const Machine machine = SimulatedMachine(sapphire_rapids()).description();
    std::vector<Recipe> recipes = load_recipes({});
    Recipe recipe = *find_recipe(recipes, machine.cpu);
    recipe.experimental = "for the test";
    const Plan plan = make_plan(machine, Database{}, &recipe, {{Experiment::offcore_uncore}});
    check_all(run(plan, sapphire_rapids(), {.core_gain = 2}), inconclusive, "experimental");
}

TEST_CASE("sub-NUMA clusters, cpusets and memoryless nodes shape the pairs") {
    Hardware hardware = sapphire_rapids();
    hardware.nodes_per_socket = 2;
    Machine machine = SimulatedMachine(hardware).description();
    const PlanOptions options{{Experiment::offcore_uncore}};
    SECTION("each cluster is measured from its own cores") {
        const Result result = run(plan_for(machine, options), hardware);
        CHECK(count(result, pass) == 8);
        CHECK(std::ranges::count(result.checks, "local DRAM reads", &Check::quantity) == 4);
    }
    SECTION("a cluster without allowed CPUs takes the recipe's other-cluster events") {
        machine.topology.cpus[2].allowed = machine.topology.cpus[3].allowed = false;
        const Result result = run(plan_for(machine, options), hardware);
        CHECK(count(result, pass) == 8);
        CHECK(std::ranges::count(result.checks, "DRAM reads from another cluster",
                                 &Check::quantity) == 1);
    }
    SECTION("a socket outside the cpuset is skipped, and a memoryless node left out") {
        for (LogicalCpu& cpu : machine.topology.cpus) {
            cpu.allowed = cpu.socket == 0;
        }
        machine.topology.nodes[3].total_bytes = 0;
        const Result result = run(plan_for(machine, options), hardware);
        CHECK(count(result, pass) == 3);
        CHECK(count(result, skipped) == 3);
    }
    SECTION("arrays that the caches would hold are refused") {
        machine.topology.memory_limit_bytes = 64U << 20;
        check_all(run(plan_for(machine, options), hardware), skipped, "has room for 48");
    }
}

TEST_CASE("a default run on the largest two-socket servers is planned under two minutes") {
    Hardware hardware = sapphire_rapids();
    hardware.nodes_per_socket = GENERATE(1U, 2U, 4U);
    Machine machine = SimulatedMachine(hardware).description();
    // Xeon 8490H, and Xeon 8592+, which has at most two clusters.
    const std::uint64_t l3 = std::uint64_t{hardware.nodes_per_socket == 4 ? 113U : 320U} << 20;
    for (LogicalCpu& cpu : machine.topology.cpus) {
        cpu.caches = {48U << 10, 2U << 20, l3};
    }
    for (Socket& socket : machine.topology.sockets) {
        socket.cache_bytes = l3 + (128U << 20);
    }
    CHECK(estimated_seconds(plan_for(machine, {})) < 120);
}

TEST_CASE("a stop keeps what was measured") {
    SimulatedMachine machine(sapphire_rapids());
    std::size_t started = 0;
    Result result =
        measure(plan_of(sapphire_rapids(), Experiment::offcore_uncore), machine, machine,
                {[&](const PlannedTrial&, std::size_t number, std::size_t) { started = number; },
                 [&] { return started == 3; }});
    judge_trials(result);
    CHECK(result.interrupted);
    CHECK(count(result, pass) == 2);
    CHECK(count(result, skipped) == 2);
}

TEST_CASE("self-checks pass and decide no hardware event") {
    const Hardware hardware = westmere_ex();
    const Result result = run(plan_for(SimulatedMachine(hardware).description(),
                                       {{Experiment::page_faults, Experiment::breakpoint,
                                         Experiment::placement, Experiment::socket_counting}}),
                              hardware);
    CHECK(count(result, pass) == 1 + 1 + 16 + 4);
    CHECK(outcome_of({result}) == Outcome::undecided);
}

TEST_CASE("core events of known count need no privilege, and a miscount fails") {
    const Result result = run(westmere_ex(), Experiment::core_events,
                              {.miscounts_branches = true, .unprivileged = true});
    const auto verdict_on = [&](std::uint64_t config) {
        const auto check = std::ranges::find(result.checks, RawConfig{config}, &Check::raw);
        REQUIRE(check != result.checks.end());
        return check->verdict;
    };
    CHECK(verdict_on(0xc0) == pass);
    CHECK(verdict_on(0xc5) == pass);
    CHECK(verdict_on(0x10b) == pass);
    CHECK(verdict_on(0x20b) == pass);
    CHECK(verdict_on(0xc4) == fail);
}

TEST_CASE("in a virtual machine an event that counts too few refutes no table") {
    Machine machine = SimulatedMachine(westmere_ex()).description();
    const auto verdict_on_additions = [&machine] {
        const Result result = run(plan_for(machine, {{Experiment::core_events}}), westmere_ex());
        // The simulated core counts no additions.
        return std::ranges::find(result.checks, "scalar double-precision additions",
                                 &Check::quantity)
            ->verdict;
    };
    CHECK(verdict_on_additions() == fail);
    machine.conditions.virtual_machine = true;
    CHECK(verdict_on_additions() == inconclusive);
}

TEST_CASE("one event under every kernel is decided only where its name promises a count") {
    const Machine machine = SimulatedMachine(westmere_ex()).description();
    const Result named = run(plan_for(machine, {{}, {"INST_RETIRED:ANY_P"}}), westmere_ex());
    CHECK(count(named, pass) == 1);
    CHECK(count(named, fail) == 0);
    CHECK(std::ranges::count(named.checks, Experiment::event_response, &Check::experiment) == 13);

    const Result unnamed = run(plan_for(machine, {{}, {"r1234"}}), westmere_ex());
    check_all(unnamed, inconclusive, "how it responds");
    CHECK_THROWS_AS(plan_for(machine, {{}, {"NO_SUCH_EVENT"}}), UnknownEvent);
}

} // namespace evcheck::test
