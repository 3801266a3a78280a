// A server that exists only as arithmetic. It has its own idea of what each counter counts, and
// refuses what the kernel would refuse.
#pragma once

#include "experiments/measure.hpp"

#include <random>

namespace evcheck::test {

struct Hardware {
    std::string cpu; // as --cpu takes it
    unsigned sockets = 2;
    unsigned nodes_per_socket = 1;
    std::uint64_t offcore_valid = 0xffff;
    unsigned offcore_registers = 2;
    std::vector<std::uint64_t> offcore_codes{0x1b7, 0x1bb};
    std::uint64_t local_bit = 0; // as a mask
    std::uint64_t remote_bit = 0;
    double l3_prefetch_share = 0; // of the reads, which request bit 7 alone counts
    double write_allocate = 1;    // the share of written lines that are read first
    std::string controller;
    unsigned controllers = 1;
    RawConfig controller_reads;
    bool has_home_agents = false;
};

Hardware westmere_ex();
Hardware westmere_ep();
Hardware westmere_single_socket_layout();
Hardware nehalem_ep();
Hardware sapphire_rapids();

struct Faults {
    double core_gain = 1;
    double controller_gain = 1;
    bool dead_channel = false;
    double neighbour_lines_per_second = 0; // the mean; it comes in bursts
    bool another_profiler = false;         // takes turns on the controllers' counters
    double misplaced = 0;                  // the share of pages on the next node
    bool hides_misplacement = false;
    bool miscounts_branches = false;
    std::optional<unsigned> broken_node; // allocation fails there
    bool unprivileged = false;
    std::size_t descriptors = 1024;
};

class SimulatedMachine final : public CounterSource, public Testbed {
public:
    explicit SimulatedMachine(Hardware hardware, Faults faults = {}, std::uint64_t seed = 1);

    /// What sysfs and hwloc would say.
    Machine description() const;

    OpenedCounter open(const CounterRequest& request) override;
    CountingConditions conditions() const override;
    std::unique_ptr<Job> prepare(const JobSetup& setup) override;
    double idle(double seconds) override;
    std::uint64_t watched_address() const override { return 0x1000; }

    static constexpr unsigned cpus_per_node = 2;

private:
    struct Register;
    class Work;
    struct Activity {
        const JobSetup* job = nullptr; // null while idle
        double seconds = 0;
        std::vector<double> own_lines; // by socket
        std::vector<double> other_lines;
    };

    unsigned socket_of_node(unsigned node) const { return node / hardware_.nodes_per_socket; }
    unsigned socket_of_cpu(unsigned cpu) const { return socket_of_node(cpu / cpus_per_node); }
    bool is_offcore(const CounterRequest& request) const;
    int refusal(const CounterRequest& request) const;
    double pass_time(const JobSetup* job, double seconds);
    double core_count(const CounterRequest& request, const Activity& activity) const;
    double uncore_count(const CounterRequest& request, const Activity& activity) const;
    double share_of_time(const CounterRequest& request) const;

    Hardware hardware_;
    Faults faults_;
    std::mt19937_64 random_;
    std::vector<Register*> open_;
};

/// The plan for this hardware, with libpfm4's tables and any in `tables`.
Plan plan_for(const Machine& machine, const PlanOptions& options,
              const std::vector<std::string>& tables = {});

} // namespace evcheck::test
