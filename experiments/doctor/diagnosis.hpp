// What a machine can count, found by trying. Nothing is changed.
#pragma once

#include "experiments/doctor/host.hpp"
#include "experiments/doctor/sampling.hpp"
#include "experiments/refusal.hpp"

#include <functional>

namespace evcheck::doctor {

enum class Outcome {
    works,
    silent, // it opens, and then counts nothing or delivers no sample
    refused,
    beyond_cpu, // a precise level that the model does not have: no obstacle
};

std::string_view to_string(Outcome outcome);

struct Probe {
    std::string name;
    std::string pmu;
    std::optional<unsigned> precise; // for a trial of sampling
    Outcome outcome = Outcome::works;
    int error = 0;
    std::uint64_t samples = 0;
    Refusal refusal; // unless it works
};

/// All boxes of one kind.
struct PmuSummary {
    std::string kind;
    unsigned boxes = 0;
    std::vector<unsigned> cpus;    // of its cpumask or cpus files
    std::vector<unsigned> sockets; // of those CPUs
};

struct Obstacle {
    Refusal refusal;
    std::string command; // empty if no command on this machine removes it
};

struct Diagnosis {
    Host host;
    CountingConditions conditions;
    std::vector<PmuSummary> pmus;
    std::vector<Probe> probes;
    std::vector<Obstacle> obstacles; // each cause once
};

using Sampler = std::function<SamplingTrial(const CounterRequest&)>;

Diagnosis diagnose(Host host, CounterSource& counters, const Sampler& sampler);

} // namespace evcheck::doctor
