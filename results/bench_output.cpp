#include "results/bench_output.hpp"

#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "microbench/byte_size.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

struct CostField {
    const char* key;
    std::uint64_t KernelCost::* count;
};

constexpr auto cost_fields = std::to_array<CostField>({
    {"instructions", &KernelCost::instructions},
    {"branches", &KernelCost::branches},
    {"mispredictions", &KernelCost::mispredictions},
    {"loads", &KernelCost::loads},
    {"stores", &KernelCost::stores},
    {"fp_instructions", &KernelCost::fp_instructions},
    {"jumps", &KernelCost::jumps},
    {"flops", &KernelCost::flops},
    {"least_lines_read", &KernelCost::least_lines_read},
    {"most_lines_read", &KernelCost::most_lines_read},
    {"lines_written", &KernelCost::lines_written},
});

KernelFamily family_of(const KernelSetup& setup) {
    return info_of(setup.kernel).family;
}

std::uint64_t array_bytes(const KernelSetup& setup) {
    // A chase reads every other line of its array.
    return cost_of(setup, 1).bytes * (family_of(setup) == KernelFamily::chase ? 2 : 1);
}

std::string rate(const KernelSetup& setup, const KernelCost& cost, double seconds) {
    if (family_of(setup) == KernelFamily::stream) {
        return fmt::format("{:.2f} GB/s", static_cast<double>(cost.bytes) / seconds / 1e9);
    }
    if (family_of(setup) == KernelFamily::chase) {
        const auto threads = static_cast<double>(setup.cpus.size());
        return fmt::format("{:.2f} ns per load",
                           seconds * 1e9 * threads / static_cast<double>(cost.loads));
    }
    return fmt::format("{:.2f} instructions per ns",
                       static_cast<double>(cost.instructions) / seconds / 1e9);
}

std::string whereabouts(const PagePlacement& placement) {
    if (!placement.unknown_because.empty()) {
        return "placement not verified: " + placement.unknown_because;
    }
    std::vector<std::string> shares;
    shares.reserve(placement.pages_on_node.size());
    for (const auto& [node, pages] : placement.pages_on_node) {
        shares.push_back(fmt::format("{}% on node {}", pages * 100 / placement.pages, node));
    }
    return "pages found " + join(shares, ", ");
}

std::string threads_text(const KernelSetup& setup, const Topology& topology) {
    std::vector<unsigned> cpus = setup.cpus;
    std::ranges::sort(cpus);
    std::vector<unsigned> sockets;
    for (const Socket& socket : topology.sockets) {
        if (std::ranges::any_of(
                cpus, [&](unsigned cpu) { return topology.find_cpu(cpu)->socket == socket.id; })) {
            sockets.push_back(socket.id);
        }
    }
    return fmt::format("{} on CPU {}, socket {}", cpus.size(), format_number_list(cpus),
                       format_number_list(sockets));
}

std::string cost_text(const KernelCost& cost) {
    std::string text = "\nEach run, without set-up and checking:\n";
    const auto add = [&](std::uint64_t count, std::string_view what) {
        if (count != 0) {
            text += fmt::format("{:>16}  {}\n", count, what);
        }
    };
    add(cost.bytes, "bytes, by STREAM's convention");
    add(cost.instructions, "instructions");
    add(cost.branches, "branches");
    add(cost.mispredictions, "mispredictions, on average");
    add(cost.loads, "loads");
    add(cost.stores, "stores");
    add(cost.flops, "double-precision operations");
    if (cost.most_lines_read + cost.lines_written != 0) {
        text += "And if no cache holds the arrays:\n";
    }
    if (cost.least_lines_read == cost.most_lines_read) {
        add(cost.most_lines_read, "cache lines read from memory");
    } else {
        add(cost.least_lines_read, "cache lines read from memory, at least");
        add(cost.most_lines_read, "if the CPU reads each line before it overwrites it");
    }
    add(cost.lines_written, "cache lines written to memory");
    return text;
}

/// The node that was asked for, else the one that has the most pages.
Json node_json(const BenchResult& result, const LogicalCpu& cpu) {
    if (result.setup.node) {
        return *result.setup.node;
    }
    const auto& pages = result.placement.pages_on_node;
    const auto most = std::ranges::max_element(
        pages, [](const auto& a, const auto& b) { return a.second < b.second; });
    return most == pages.end() ? cpu.node : most->first;
}

} // namespace

std::string bench_text(const BenchResult& result, const Topology& topology) {
    const KernelSetup& setup = result.setup;
    const KernelInfo& kernel = info_of(setup.kernel);
    const KernelCost cost = cost_of(setup, result.passes);
    std::string text = fmt::format("workload {}: {}", kernel.name, kernel.summary);
    if (kernel.family == KernelFamily::stream || setup.kernel == Kernel::vector_flops) {
        text += fmt::format(" ({})", to_string(setup.instruction_set));
    }
    text += '\n' + wrap(threads_text(setup, topology), "threads  ");
    if (kernel.family != KernelFamily::loop) {
        text += wrap(
            fmt::format("{}; {}", format_size(array_bytes(setup)), whereabouts(result.placement)),
            "arrays   ");
    }
    text += fmt::format("passes   {}", result.passes);
    if (result.trial_passes != 0) {
        text +=
            fmt::format(", after {} to choose that number (--passes sets it)", result.trial_passes);
    }
    text += fmt::format("\nresult   {}\n", result.correct ? "checked and correct" : "WRONG");
    for (const double seconds : result.seconds) {
        text += fmt::format("time     {:.4f} s, {}\n", seconds, rate(setup, cost, seconds));
    }
    return text + cost_text(cost);
}

std::string bench_json(const BenchResult& result, const Topology& topology) {
    const KernelSetup& setup = result.setup;
    const KernelCost cost = cost_of(setup, result.passes);
    const LogicalCpu& cpu = *topology.find_cpu(setup.cpus.front());
    Json run;
    run["kernel"] = to_string(setup.kernel);
    run["cpu"] = cpu.id;
    run["node"] = node_json(result, cpu);
    run["bytes"] = cost.bytes;
    run["seconds"] = 0;
    run["socket"] = cpu.socket;
    run["cpus"] = setup.cpus;
    run["size"] = array_bytes(setup);
    run["passes"] = result.passes;
    run["isa"] = to_string(setup.instruction_set);
    run["correct"] = result.correct;
    const auto share = result.placement.share_on(run["node"].get<unsigned>());
    run["share_on_node"] = share ? Json(*share) : Json();
    for (const CostField& field : cost_fields) {
        run["cost"][field.key] = cost.*field.count;
    }

    Json document = new_document("bench");
    document["trial_passes"] = result.trial_passes;
    for (const double seconds : result.seconds) {
        run["seconds"] = seconds;
        document["runs"].push_back(run);
    }
    return dump_json(document);
}

} // namespace evcheck
