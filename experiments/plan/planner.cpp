#include "experiments/plan/planner.hpp"

#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "experiments/refusal.hpp"
#include "microbench/byte_size.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::uint64_t times_the_cache = 4;
constexpr std::uint64_t least_times_the_cache = 3;
/// Enough for a window of tens of milliseconds, against which reading the counters is nothing.
constexpr std::uint64_t least_array_bytes = std::uint64_t{512} << 20;

void name_in(Subject& subject, const PlannedCounter& counter, std::string_view kind) {
    if (subject.events.empty()) {
        subject.pmu = kind;
        subject.raw = counter.request.raw;
    }
    if (std::ranges::find(subject.events, counter.event) == subject.events.end()) {
        subject.events.push_back(counter.event);
    }
}

void add_thread_counter(PlannedTrial& planned, Subject& subject, PlannedCounter counter) {
    counter.request.cpu = planned.job.cpu;
    counter.scope = fmt::format("CPU{}", planned.job.cpu);
    name_in(subject, counter, counter.request.pmu);
    // Two sums may share a term.
    if (std::ranges::count(planned.counters, counter.event, &PlannedCounter::event) == 0) {
        planned.counters.push_back(std::move(counter));
    }
}

} // namespace

void Planner::skip(Experiment experiment, std::string reason, std::optional<unsigned> socket,
                   std::optional<unsigned> node, std::string quantity) {
    Trial& trial = plan.trials.emplace_back().trial;
    trial = {experiment, "", socket, node};
    trial.skipped = std::move(reason);
    if (!quantity.empty()) {
        trial.subjects.push_back({std::move(quantity)});
    }
}

PlannedTrial& Planner::add(Experiment experiment, const JobSetup& job, unsigned repeats) {
    Trial trial{experiment, std::string(name_of(job))};
    return plan.trials.emplace_back(
        PlannedTrial{std::move(trial), job, {}, options.repeats.value_or(repeats)});
}

const Pmu* Planner::core_pmu(unsigned cpu) const {
    const Pmu* for_any_cpu = nullptr;
    for (const Pmu& pmu : machine.pmus) {
        if (is_core_pmu(pmu.name) && std::ranges::count(pmu.cpus, cpu) != 0) {
            return &pmu;
        }
        for_any_cpu = is_core_pmu(pmu.name) && pmu.cpus.empty() ? &pmu : for_any_cpu;
    }
    return for_any_cpu;
}

bool is_listed_as(const Machine& machine, const Pmu& pmu, std::string_view kind) {
    // Where Arm cores differ, the machine's id is the first CPU's, and its tables fit no other PMU.
    const bool of_other_core =
        is_core_pmu(pmu.name) && hardware::target_of(machine.cpu).hybrid_pmus.empty() &&
        !pmu.cpus.empty() && std::ranges::count(pmu.cpus, machine.topology.cpus.front().id) == 0;
    return !of_other_core &&
           hardware::table_pmu(machine.cpu, pmu.name) == hardware::table_pmu(machine.cpu, kind);
}

std::vector<const Pmu*> Planner::boxes(std::string_view kind) const {
    std::vector<const Pmu*> found;
    for (const Pmu& pmu : machine.pmus) {
        if (is_listed_as(machine, pmu, kind)) {
            found.push_back(&pmu);
        }
    }
    return found;
}

std::string Planner::lacks(std::string_view kind) const {
    return to_string(explain_missing_pmu(kind, machine.conditions));
}

std::optional<JobSetup> Planner::default_place() const {
    const std::vector<unsigned> cpus = machine.topology.usable_cpus();
    for (const unsigned cpu : cpus) {
        if (const auto node = machine.topology.local_node(cpu)) {
            return JobSetup{.cpu = cpu, .node = *node};
        }
    }
    const std::vector<unsigned> nodes = machine.topology.usable_nodes();
    if (cpus.empty() || nodes.empty()) {
        return std::nullopt;
    }
    return JobSetup{.cpu = cpus.front(), .node = nodes.front()};
}

std::uint64_t Planner::cache_in_reach(unsigned cpu) const {
    const LogicalCpu& place = *machine.topology.find_cpu(cpu);
    // One thread fills its own L2 and the L3 that it shares, but no other core's or complex's.
    const std::uint64_t own = place.caches.l1_bytes + place.caches.l2_bytes + place.caches.l3_bytes;
    const auto socket = std::ranges::find(machine.topology.sockets, place.socket, &Socket::id);
    // Intel's L3 spans the socket, even where sub-NUMA clustering reports it in pieces.
    const bool whole_socket =
        machine.cpu.vendor == Vendor::intel && socket != machine.topology.sockets.end();
    return whole_socket ? std::max(own, socket->cache_bytes) : own;
}

std::uint64_t Planner::array_bytes(unsigned cpu, unsigned node) const {
    return options.array_bytes.value_or(
        std::min(std::max(times_the_cache * cache_in_reach(cpu), least_array_bytes),
                 machine.topology.room_on(node)));
}

std::string Planner::size_obstacle(const JobSetup& job) const {
    const std::uint64_t room = machine.topology.room_on(job.node);
    const std::uint64_t least =
        std::max(least_times_the_cache * cache_in_reach(job.cpu), least_bytes(job.kernel));
    if (std::max(job.bytes, least) > room) {
        return fmt::format("the arrays need {}, and node {} has room for {}; free memory or raise "
                           "the limit",
                           format_size(std::max(job.bytes, least)), job.node, format_size(room));
    }
    if (job.bytes < least) {
        return fmt::format("the caches would hold too much of {}; give --size at least {}",
                           format_size(job.bytes), format_size(least));
    }
    return "";
}

void Planner::count_on_thread(PlannedTrial& planned, Subject& subject, const Pmu& pmu,
                              const RawConfig& raw) const {
    CounterRequest request{pmu.name, pmu.type.value_or(0), raw};
    request.user_only = is_core_pmu(pmu.name);
    add_thread_counter(planned, subject,
                       {request, perf_spelling(raw, pmu, machine.cpu), "", pmu.type.has_value()});
}

void count_software_event(PlannedTrial& planned, Subject& subject, std::string_view name,
                          std::uint64_t config) {
    CounterRequest request{"software", pmu_type::software, {config}};
    request.user_only = true;
    add_thread_counter(planned, subject, {request, std::string(name)});
}

void Planner::count_on_boxes(PlannedTrial& planned, Subject& subject,
                             const Selection& selection) const {
    const Topology& topology = machine.topology;
    bool at_home = false;
    for (const Pmu* box : boxes(selection.pmu)) {
        if (selection.box && box->name != fmt::format("{}_{}", selection.pmu, *selection.box)) {
            continue;
        }
        // The cpumask has one owner for each socket or die; a second CPU would count twice.
        for (const unsigned cpu : box->cpus) {
            const LogicalCpu* owner = topology.find_cpu(cpu);
            if (owner == nullptr) {
                continue;
            }
            const bool shares_socket = std::ranges::count_if(box->cpus, [&](unsigned other) {
                                           const LogicalCpu* peer = topology.find_cpu(other);
                                           return peer != nullptr && peer->socket == owner->socket;
                                       }) > 1;
            const PlannedCounter counter{
                {box->name, box->type.value_or(0), selection.raw, CounterTarget::whole_cpu, cpu},
                perf_spelling(selection.raw, *box, machine.cpu),
                shares_socket ? fmt::format("S{}-D{}", owner->socket, owner->die)
                              : fmt::format("S{}", owner->socket),
                box->type.has_value(),
                owner->socket != planned.trial.home_socket};
            at_home = at_home || !counter.is_dispensable;
            name_in(subject, counter, selection.pmu);
            planned.counters.push_back(counter);
        }
    }
    if (!at_home) {
        subject.refusal = fmt::format("no {} box covers socket {}; bring one of its CPUs online",
                                      selection.pmu, planned.trial.home_socket.value_or(0));
    }
}

} // namespace evcheck
