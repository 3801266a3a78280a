#include "simulated_machine.hpp"

#include "eventdb/cpu_models.hpp"
#include "microbench/machine_error.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

namespace evcheck::test {
namespace {

constexpr unsigned first_controller_type = 20;
constexpr unsigned first_home_agent_type = 40;
constexpr RawConfig home_agent_reads{0x7a};
constexpr double bytes_per_second = 5e9;
/// An idle socket of the Westmere-EX recordings reads up to 100,000 lines a second.
constexpr double background_lines_per_second = 3e5;
constexpr double noise = 0.004;

Hardware with_one_uncore(std::string cpu, std::uint64_t local, std::uint64_t remote) {
    return {.cpu = std::move(cpu),
            .local_bit = local,
            .remote_bit = remote,
            .controller = "uncore",
            .controller_reads = {0x0f2c}};
}

} // namespace

Hardware westmere_ex() {
    return {.cpu = "GenuineIntel-6-2F",
            .sockets = 4,
            .local_bit = 0x4000,
            .remote_bit = 0x2000,
            .controller = "uncore_mbox",
            .controllers = 2,
            .controller_reads = {0x1a00, 0x5000},
            .has_home_agents = true};
}

Hardware westmere_ep() {
    return with_one_uncore("GenuineIntel-6-2C", 0x1000, 0x2000);
}

Hardware westmere_single_socket_layout() {
    return with_one_uncore("GenuineIntel-6-25", 0x2000, 0x4000);
}

Hardware nehalem_ep() {
    Hardware hardware = with_one_uncore("GenuineIntel-6-1A", 0x4000, 0x2000);
    hardware.offcore_registers = 1;
    hardware.offcore_codes = {0x1b7};
    return hardware;
}

Hardware sapphire_rapids() {
    return {.cpu = "GenuineIntel-6-8F",
            .offcore_valid = 0x3fffffffff,
            .offcore_codes = {0x12a, 0x12b},
            .local_bit = 1U << 26,
            .remote_bit = 1U << 28,
            .l3_prefetch_share = 0.3,
            .write_allocate = 0.4,
            .controller = "uncore_imc",
            .controllers = 8,
            .controller_reads = {0xcf05}};
}

struct SimulatedMachine::Register final : Counter {
    Register(SimulatedMachine& owner, CounterRequest wanted)
        : machine(owner), request(std::move(wanted)) {
        machine.open_.push_back(this);
    }
    ~Register() override { std::erase(machine.open_, this); }
    std::optional<Reading> read() override { return reading; }

    SimulatedMachine& machine;
    CounterRequest request;
    Reading reading;
};

class SimulatedMachine::Work final : public Job {
public:
    Work(SimulatedMachine& machine, const JobSetup& setup) : machine_(machine), setup_(setup) {}

    double run() override {
        return machine_.pass_time(&setup_,
                                  0.005 + static_cast<double>(setup_.bytes) / bytes_per_second);
    }
    Inspection inspect() const override {
        return {machine_.faults_.hides_misplacement ? 1 : 1 - machine_.faults_.misplaced};
    }

private:
    SimulatedMachine& machine_;
    JobSetup setup_;
};

SimulatedMachine::SimulatedMachine(Hardware hardware, Faults faults, std::uint64_t seed)
    : hardware_(std::move(hardware)), faults_(faults), random_(seed) {}

Machine SimulatedMachine::description() const {
    constexpr std::uint64_t memory = std::uint64_t{32} << 30;
    Machine machine{select_cpus(hardware_.cpu).front(), {}, {}, conditions()};
    // As from the CPUID instruction. The tables' ids have none.
    machine.cpu.stepping = machine.cpu.stepping.value_or(2);
    Topology& topology = machine.topology;
    topology.memory_limit_bytes = memory;
    std::vector<unsigned> owners;
    for (unsigned socket = 0; socket < hardware_.sockets; ++socket) {
        topology.sockets.push_back({socket, 1, 32U << 20});
        owners.push_back(socket * hardware_.nodes_per_socket * cpus_per_node);
    }
    for (unsigned node = 0; node < hardware_.sockets * hardware_.nodes_per_socket; ++node) {
        topology.nodes.push_back({node, socket_of_node(node), memory, memory});
        for (unsigned cpu = node * cpus_per_node; cpu < (node + 1) * cpus_per_node; ++cpu) {
            topology.cpus.push_back({cpu,
                                     socket_of_node(node),
                                     0,
                                     cpu,
                                     node,
                                     CoreKind::uniform,
                                     true,
                                     {32U << 10, 256U << 10, 30U << 20}});
        }
    }
    const auto add_boxes = [&](const std::string& kind, unsigned count, unsigned first_type) {
        for (unsigned box = 0; box < count; ++box) {
            Pmu& pmu = machine.pmus.emplace_back(builtin_pmu(machine.cpu, kind));
            pmu.name += count > 1 ? "_" + std::to_string(box) : "";
            pmu.type = first_type + box;
            pmu.cpus = kind == "cpu" ? std::vector<unsigned>{} : owners;
        }
    };
    add_boxes("cpu", 1, pmu_type::raw);
    add_boxes(hardware_.controller, hardware_.controllers, first_controller_type);
    add_boxes("uncore_bbox", hardware_.has_home_agents ? 2 : 0, first_home_agent_type);
    return machine;
}

bool SimulatedMachine::is_offcore(const CounterRequest& request) const {
    return request.type == pmu_type::raw &&
           std::ranges::count(hardware_.offcore_codes, request.raw.config & 0xffff) != 0;
}

int SimulatedMachine::refusal(const CounterRequest& request) const {
    const bool whole_cpu = request.target == CounterTarget::whole_cpu;
    const bool controller = request.type >= first_controller_type &&
                            request.type < first_controller_type + hardware_.controllers;
    const bool home_agent =
        hardware_.has_home_agents && (request.type & ~1U) == first_home_agent_type;
    if (faults_.unprivileged && (whole_cpu || !request.user_only)) {
        return EACCES;
    }
    if (open_.size() >= faults_.descriptors) {
        return EMFILE;
    }
    if (request.cpu >= hardware_.sockets * hardware_.nodes_per_socket * cpus_per_node ||
        (whole_cpu && !request.cpu)) {
        return EINVAL;
    }
    if (controller || home_agent) {
        return whole_cpu && !request.user_only && request.sample_period == 0 ? 0 : EINVAL;
    }
    if (is_offcore(request) && (request.raw.config1 & ~hardware_.offcore_valid) != 0) {
        return EINVAL;
    }
    return request.type <= pmu_type::breakpoint ? 0 : ENOENT;
}

OpenedCounter SimulatedMachine::open(const CounterRequest& request) {
    if (const int error = refusal(request)) {
        return {nullptr, error};
    }
    return {std::make_unique<Register>(*this, request), 0};
}

CountingConditions SimulatedMachine::conditions() const {
    return {2, !faults_.unprivileged, false, true};
}

std::unique_ptr<Job> SimulatedMachine::prepare(const JobSetup& setup) {
    if (setup.node == faults_.broken_node) {
        throw MachineError("the node is out of memory");
    }
    return std::make_unique<Work>(*this, setup);
}

double SimulatedMachine::idle(double seconds) {
    return pass_time(nullptr, seconds);
}

double SimulatedMachine::core_count(const CounterRequest& request, const Activity& activity) const {
    const JobSetup* job = activity.job;
    if (job == nullptr || request.cpu.value_or(job->cpu) != job->cpu) {
        return 0;
    }
    if (request.type == pmu_type::software) {
        return job->kind == JobKind::touch_pages ? static_cast<double>(job->bytes) / 4096 : 0;
    }
    if (request.type == pmu_type::breakpoint) {
        return request.raw.config1 == watched_address() ? static_cast<double>(job->passes) : 0;
    }
    if (!is_offcore(request)) {
        const KernelCost cost = cost_of(*job);
        const std::map<std::uint64_t, std::uint64_t> events{
            {0xc0, cost.instructions},
            {0x10b, cost.loads},
            {0x20b, cost.stores},
            {0xc4, (cost.branches + cost.jumps) * (faults_.miscounts_branches ? 2 : 1)},
            {0x4c4, cost.branches + cost.jumps},
            {0x1c4, cost.branches},
            {0xc5, cost.mispredictions},
            {0x4c5, cost.mispredictions},
            {0x1c0, cost.instructions}};
        return events.contains(request.raw.config)
                   ? static_cast<double>(events.at(request.raw.config))
                   : 0;
    }
    const std::uint64_t value = request.raw.config1;
    const double requests = ((value & 0x33) == 0x33 ? 1 - hardware_.l3_prefetch_share : 0) +
                            ((value & 0x80) != 0 ? hardware_.l3_prefetch_share : 0);
    double lines = 0;
    for (unsigned socket = 0; socket < hardware_.sockets; ++socket) {
        const bool local = socket == socket_of_cpu(job->cpu);
        // The other cluster of the same socket answers on the next bit.
        const bool near = job->node == job->cpu / cpus_per_node || faults_.misplaced > 0;
        const std::uint64_t own_socket =
            near || (value & 0x33) == 0 ? hardware_.local_bit : hardware_.local_bit << 1U;
        const bool selected = (value & (local ? own_socket : hardware_.remote_bit)) != 0;
        lines += activity.own_lines[socket] * (selected ? 1 : 0.0005);
    }
    return lines * requests * faults_.core_gain;
}

double SimulatedMachine::uncore_count(const CounterRequest& request,
                                      const Activity& activity) const {
    const unsigned socket = socket_of_cpu(*request.cpu);
    const double lines = activity.own_lines[socket] + activity.other_lines[socket];
    if (request.type >= first_home_agent_type) {
        return request.raw == home_agent_reads ? lines / 2 : 0;
    }
    const bool dead = faults_.dead_channel && request.type == first_controller_type;
    return request.raw == hardware_.controller_reads && !dead
               ? lines * faults_.controller_gain / hardware_.controllers
               : 0;
}

double SimulatedMachine::share_of_time(const CounterRequest& request) const {
    if (request.type >= first_controller_type) {
        return faults_.another_profiler ? 0.5 : 1;
    }
    std::set<std::uint64_t> offcore_values;
    double core_events = 0;
    for (const Register* other : open_) {
        core_events += other->request.type == pmu_type::raw ? 1 : 0;
        if (is_offcore(other->request)) {
            offcore_values.insert(other->request.raw.config1);
        }
    }
    constexpr double counters_beside_the_watchdog = 3;
    return std::min({1.0, counters_beside_the_watchdog / core_events,
                     hardware_.offcore_registers / static_cast<double>(offcore_values.size())});
}

double SimulatedMachine::pass_time(const JobSetup* job, double seconds) {
    Activity activity{job, seconds, std::vector<double>(hardware_.sockets)};
    std::exponential_distribution<double> burst;
    std::normal_distribution<double> jitter(1, noise);
    for (unsigned socket = 0; socket < hardware_.sockets; ++socket) {
        activity.other_lines.push_back(
            seconds * burst(random_) *
            (background_lines_per_second + faults_.neighbour_lines_per_second));
    }
    if (job != nullptr && job->kind == JobKind::kernel && job->kernel == Kernel::triad) {
        const double lines = static_cast<double>(job->bytes) / 64 / 3 *
                             (2 + hardware_.write_allocate) * 0.99 * jitter(random_);
        const unsigned home = socket_of_node(job->node);
        activity.own_lines[home] += lines * (1 - faults_.misplaced);
        activity.own_lines[(home + 1) % hardware_.sockets] += lines * faults_.misplaced;
    }
    for (Register* counter : open_) {
        const CounterRequest& request = counter->request;
        const bool uncore = request.type >= first_controller_type;
        const double count =
            uncore ? uncore_count(request, activity) : core_count(request, activity);
        const double share = share_of_time(request);
        counter->reading.value += static_cast<std::uint64_t>(
            count * share * (uncore || is_offcore(request) ? jitter(random_) : 1));
        counter->reading.enabled_ns += static_cast<std::uint64_t>(seconds * 1e9);
        counter->reading.running_ns += static_cast<std::uint64_t>(seconds * 1e9 * share);
    }
    return seconds;
}

Plan plan_for(const Machine& machine, const PlanOptions& options,
              const std::vector<std::string>& tables) {
    const Database database = load_database({.paths = tables, .cpus = {canonical(machine.cpu)}});
    const std::vector<Recipe> recipes = load_recipes({});
    return make_plan(machine, database, find_recipe(recipes, machine.cpu), options);
}

} // namespace evcheck::test
