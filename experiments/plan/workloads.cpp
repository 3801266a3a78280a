#include "experiments/plan/workloads.hpp"

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

/// Against these, the few hundred instructions around a window are under 0.1%.
constexpr std::uint64_t least_loop_count = 4'000'000;
constexpr std::uint64_t least_chase_loads = 1'000'000;
/// A chase that is to miss a cache takes this many times its size,
constexpr std::uint64_t times_the_missed_cache = 16;
/// or, so as to hit the next, half of that one, if that is at least this many times.
constexpr std::uint64_t least_times_the_missed_cache = 4;
constexpr unsigned outermost_level = 3;

constexpr std::string_view scalar_additions = "scalar double-precision additions";
constexpr std::string_view packed_additions = "128-bit double-precision additions";
constexpr std::string_view flops = "floating-point operations";

constexpr auto all_known_counts = std::to_array<KnownCount>({
    {"instructions", Kernel::instructions, &KernelCost::instructions, 0.01},
    {"branches", Kernel::branches, &KernelCost::branches, 0.01},
    {"conditional branches", Kernel::branches, &KernelCost::branches, 0.01},
    {"mispredictions", Kernel::mispredictions, &KernelCost::mispredictions, 0.1},
    {"loads", Kernel::l1_loads, &KernelCost::loads, 0.02},
    {"stores", Kernel::l1_stores, &KernelCost::stores, 0.02},
    {scalar_additions, Kernel::scalar_flops, &KernelCost::fp_instructions, 0.02},
    {packed_additions, Kernel::vector_flops, &KernelCost::fp_instructions, 0.02},
    {flops, Kernel::scalar_flops, &KernelCost::flops, 0.02},
    {"L1 misses", Kernel::chase, &KernelCost::loads, 0.1, 1},
    {"L2 misses", Kernel::chase, &KernelCost::loads, 0.1, 2},
    {"L3 misses", Kernel::chase, &KernelCost::loads, 0.1, 3},
});

constexpr auto all_streams = std::to_array<KnownCount>({
    {"lines read", Kernel::load, &KernelCost::least_lines_read, 0.1, 3},
    {"lines written", Kernel::store, &KernelCost::lines_written, 0.1, 3},
    {"lines written past the caches", Kernel::store_nt, &KernelCost::lines_written, 0.1, 3},
});

// The controls' workloads. Their tolerance is not used.
constexpr KnownCount integer_additions{"integer additions", Kernel::instructions,
                                       &KernelCost::instructions, 0};
constexpr KnownCount jumps{"unconditional jumps", Kernel::jumps, &KernelCost::jumps, 0};
constexpr KnownCount predictable{"predictable branches", Kernel::branches, &KernelCost::branches,
                                 0};
constexpr KnownCount stores{"stores", Kernel::l1_stores, &KernelCost::stores, 0};
constexpr KnownCount scalars{scalar_additions, Kernel::scalar_flops, &KernelCost::fp_instructions,
                             0};
constexpr KnownCount vectors{packed_additions, Kernel::vector_flops, &KernelCost::fp_instructions,
                             0};
constexpr KnownCount l1_hits{"loads that hit the L1", Kernel::l1_loads, &KernelCost::loads, 0};
constexpr KnownCount l1_misses{"loads that miss the L1", Kernel::chase, &KernelCost::loads, 0, 1};
constexpr KnownCount l2_hits{"loads that hit the L2", Kernel::chase, &KernelCost::loads, 0, 1};
constexpr KnownCount l2_misses{"loads that miss the L2", Kernel::chase, &KernelCost::loads, 0, 2};
constexpr KnownCount l3_hits{"loads that hit the L3", Kernel::chase, &KernelCost::loads, 0, 2};
constexpr KnownCount l3_misses{"loads that miss the L3", Kernel::chase, &KernelCost::loads, 0, 3};

/// How much of a quantity a control causes.
enum class Caused { none, as_in_main_workload, branches_and_jumps };

struct Control {
    std::string_view quantity;
    const KnownCount* workload;
    Caused caused;
};

constexpr auto all_controls = std::to_array<Control>({
    // Every workload runs instructions. This one takes many cycles for each.
    {"instructions", &l1_misses, Caused::as_in_main_workload},
    {"branches", &integer_additions, Caused::branches_and_jumps},
    {"branches", &jumps, Caused::branches_and_jumps},
    {"conditional branches", &jumps, Caused::as_in_main_workload},
    {"mispredictions", &predictable, Caused::none},
    {"loads", &stores, Caused::none},
    {"loads", &l1_misses, Caused::as_in_main_workload},
    {"stores", &l1_hits, Caused::none},
    {scalar_additions, &vectors, Caused::none},
    {packed_additions, &scalars, Caused::none},
    {flops, &integer_additions, Caused::none},
    {flops, &vectors, Caused::as_in_main_workload},
    {"L1 misses", &l1_hits, Caused::none},
    {"L1 misses", &l2_misses, Caused::as_in_main_workload},
    {"L2 misses", &l1_hits, Caused::none},
    {"L2 misses", &l2_hits, Caused::none},
    {"L2 misses", &l3_misses, Caused::as_in_main_workload},
    {"L3 misses", &l1_hits, Caused::none},
    {"L3 misses", &l2_hits, Caused::none},
    {"L3 misses", &l3_hits, Caused::none},
});

/// 0 past the outermost.
std::uint64_t cache_bytes(const Planner& planner, unsigned cpu, unsigned level) {
    const CacheSizes& caches = planner.machine.topology.find_cpu(cpu)->caches;
    return std::array{caches.l1_bytes, caches.l2_bytes, caches.l3_bytes, std::uint64_t{0}}.at(
        level - 1);
}

SizedJob with_passes(const KnownCount& known, SizedJob sized) {
    if (sized.obstacle.empty()) {
        const std::uint64_t least = known.cache_level != 0 ? least_chase_loads : least_loop_count;
        sized.job.passes = 1 + least / (cost_of(sized.job).*known.count);
    }
    return sized;
}

/// A chase that misses the cache of the workload's level, and hits the next.
SizedJob job_hitting_next(const Planner& planner, const KnownCount& known, JobSetup place) {
    const std::uint64_t missed = cache_bytes(planner, place.cpu, known.cache_level);
    const std::uint64_t next = cache_bytes(planner, place.cpu, known.cache_level + 1);
    place.kernel = known.kernel;
    // A quarter leaves room for pages that compete for the same sets.
    place.bytes = std::min(least_times_the_missed_cache * missed, next / 4);
    return with_passes(
        known,
        {place, 0, missed == 0 || place.bytes < missed ? "no size lies between the caches" : ""});
}

} // namespace

std::span<const KnownCount> known_counts() {
    return all_known_counts;
}

std::vector<KnownCount> distinct_workloads() {
    std::vector<KnownCount> workloads;
    for (const KnownCount& known : all_known_counts) {
        if (std::ranges::none_of(workloads, [&](const KnownCount& other) {
                return other.kernel == known.kernel && other.cache_level == known.cache_level;
            })) {
            workloads.push_back(known);
        }
    }
    workloads.insert(workloads.end(), all_streams.begin(), all_streams.end());
    return workloads;
}

SizedJob job_causing(const Planner& planner, const KnownCount& known, JobSetup place) {
    place.kernel = known.kernel;
    if (known.cache_level == 0) {
        return with_passes(known, {place});
    }
    const std::uint64_t cache = cache_bytes(planner, place.cpu, known.cache_level);
    if (cache == 0) {
        return {place, 0, "the CPU reports no such cache"};
    }
    const std::uint64_t half_of_next = cache_bytes(planner, place.cpu, known.cache_level + 1) / 2;
    const bool outermost = known.cache_level == outermost_level;
    place.bytes =
        outermost ? planner.array_bytes(place.cpu, place.node) : times_the_missed_cache * cache;
    if (half_of_next >= least_times_the_missed_cache * cache) {
        place.bytes = std::min(place.bytes, half_of_next);
    }
    // The chase uses every second line, so a cache can hold twice its size of the array.
    return with_passes(known,
                       {place, 2 * static_cast<double>(cache) / static_cast<double>(place.bytes),
                        outermost ? planner.size_obstacle(place) : ""});
}

std::vector<ControlJob> controls_of(const Planner& planner, const KnownCount& known,
                                    const JobSetup& place) {
    std::vector<ControlJob> jobs;
    for (const auto& [quantity, workload, caused] : all_controls) {
        if (quantity != known.quantity) {
            continue;
        }
        const SizedJob sized = workload == &l2_hits || workload == &l3_hits
                                   ? job_hitting_next(planner, *workload, place)
                                   : job_causing(planner, *workload, place);
        if (!sized.obstacle.empty()) {
            continue;
        }
        const KernelCost cost = cost_of(sized.job);
        const auto most = static_cast<double>(
            caused == Caused::none
                ? 0
                : cost.*known.count + (caused == Caused::branches_and_jumps ? cost.jumps : 0));
        const double may_hit =
            known.cache_level == 0
                ? 0
                : 2 * static_cast<double>(cache_bytes(planner, place.cpu, known.cache_level)) /
                      static_cast<double>(std::max<std::uint64_t>(sized.job.bytes, 1));
        jobs.push_back({sized,
                        {std::string(workload->quantity),
                         static_cast<double>(cost.*workload->count), workload == &l3_hits},
                        {most * std::max(1 - may_hit, 0.0), most}});
    }
    return jobs;
}

} // namespace evcheck
