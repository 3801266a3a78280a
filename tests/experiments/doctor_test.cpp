#include "eventdb/cpu_models.hpp"
#include "experiments/doctor/diagnosis.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <cerrno>

namespace evcheck::test {

using namespace doctor;

namespace {

class RunningCounter final : public Counter {
public:
    std::optional<Reading> read() override { return Reading{1, 1, 1}; }
};

/// A simulated kernel that applies perf_event_paranoid to a user without capabilities.
class ParanoidKernel final : public CounterSource {
public:
    explicit ParanoidKernel(int level) : level_(level) {}

    OpenedCounter open(const CounterRequest& request) override {
        if ((request.target == CounterTarget::whole_cpu && level_ > 0) ||
            (!request.user_only && level_ > 1)) {
            return {nullptr, EACCES};
        }
        return {std::make_unique<RunningCounter>(), 0};
    }
    CountingConditions conditions() const override {
        return {.paranoid = level_, .has_core_pmu = true};
    }

private:
    int level_;
};

Host two_sockets(std::string_view model) {
    return {.cpu = select_cpus(model).front(),
            .pmus = {{.name = "cpu", .type = 4},
                     {.name = "uncore_imc_0", .type = 20, .cpus = {0, 1}},
                     {.name = "uncore_imc_1", .type = 21, .cpus = {0, 1}}},
            .cpus = {{.id = 0, .socket = 0}, {.id = 1, .socket = 1}}};
}

SamplingTrial always_samples(const CounterRequest& /*request*/) {
    return {.samples = 10};
}

Outcome outcome_at(const Diagnosis& diagnosis, unsigned level) {
    return std::ranges::find(diagnosis.probes, std::optional(level), &Probe::precise)->outcome;
}

} // namespace

TEST_CASE("a precise event that opens and stays silent is an obstacle", "[doctor]") {
    ParanoidKernel kernel(0);
    const Diagnosis diagnosis =
        diagnose(two_sockets("penryn"), kernel, [](const CounterRequest& request) {
            return SamplingTrial{.open_error = request.precise == 3 ? EOPNOTSUPP : 0,
                                 .samples = request.precise == 0 ? 10U : 0U};
        });
    CHECK(outcome_at(diagnosis, 0) == Outcome::works);
    CHECK(outcome_at(diagnosis, 1) == Outcome::silent);
    CHECK(outcome_at(diagnosis, 3) == Outcome::beyond_cpu);
    REQUIRE(diagnosis.obstacles.size() == 2);
    CHECK(mentions(diagnosis.obstacles[0].refusal.cause, "no sample arrives"));
}

TEST_CASE("each obstacle comes once, with the least setting that removes it", "[doctor]") {
    Host host = two_sockets("SKX");
    ParanoidKernel open_kernel(0);
    CHECK(diagnose(host, open_kernel, always_samples).obstacles.empty());

    host.nmi_watchdog = true;
    ParanoidKernel kernel(2);
    const Diagnosis diagnosis = diagnose(host, kernel, always_samples);
    REQUIRE(diagnosis.obstacles.size() == 3);
    CHECK(diagnosis.obstacles[0].command == "sudo sysctl kernel.perf_event_paranoid=1");
    CHECK(diagnosis.obstacles[1].command == "sudo sysctl kernel.perf_event_paranoid=0");
    CHECK(diagnosis.obstacles[2].command == "sudo sysctl kernel.nmi_watchdog=0");
    CHECK(diagnosis.pmus.at(1).boxes == 2);
    CHECK(diagnosis.pmus.at(1).sockets == std::vector<unsigned>{0, 1});
}

TEST_CASE("a server without its uncore PMUs is told which module to load", "[doctor]") {
    Host host = two_sockets("SKX");
    host.pmus.resize(1);
    ParanoidKernel kernel(0);
    CHECK(diagnose(host, kernel, always_samples).obstacles.at(0).command ==
          "sudo modprobe intel-uncore");
}

TEST_CASE("the real kernel's samples are told from its silence", "[doctor]") {
    constexpr std::uint64_t cpu_clock = 0;
    constexpr std::uint64_t dummy = 9;
    CounterRequest request{.type = pmu_type::software,
                           .raw = {cpu_clock},
                           .user_only = true,
                           .sample_period = 200'000};
    const SamplingTrial timer = try_sampling(request);
    if (timer.open_error != 0) {
        skip("perf_event_open is not allowed here");
        return;
    }
    CHECK(timer.samples > 0);
    request.raw.config = dummy;
    const SamplingTrial silent = try_sampling(request);
    CHECK(silent.open_error == 0);
    CHECK(silent.samples == 0);
}

} // namespace evcheck::test
