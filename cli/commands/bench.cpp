#include "cli/command.hpp"
#include "cli/console.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "microbench/byte_size.hpp"
#include "results/bench_output.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::cli {
namespace {

std::string kernel_list() {
    std::string list = "the benchmarks are:";
    for (const KernelInfo& info : all_kernels()) {
        list += fmt::format("\n  {:16}{}", info.name, info.summary);
    }
    return list;
}

std::string listed(std::vector<unsigned> numbers) {
    std::ranges::sort(numbers);
    return format_number_list(numbers);
}

bool holds(const std::vector<unsigned>& numbers, unsigned number) {
    return std::ranges::find(numbers, number) != numbers.end();
}

class BenchCommand final : public Command {
public:
    std::string_view summary() const override {
        return "Run one pinned workload of known cost, for any other tool to measure";
    }

    std::string_view examples() const override {
        return "evcheck bench triad --size 1GB\n"
               "evcheck bench load --size 2GiB --socket 1 --node 0 --threads 4\n"
               "perf stat -e instructions:u evcheck bench instructions --passes 100000";
    }

    void declare(Options& options) override {
        std::vector<std::string> names;
        names.reserve(all_kernels().size());
        for (const KernelInfo& info : all_kernels()) {
            names.emplace_back(info.name);
        }
        options.positional("BENCHMARK", kernel_, "One of " + join(names, ", "));
        options.value("--size", "BYTES", size_,
                      "All arrays together, such as 4096, 64KiB or 1GB (default: four times the "
                      "socket's caches)");
        options.value("--socket", "N", socket_, "Run on this socket");
        options.value("--pin", "LIST", pin_, "Run one thread on each of these CPUs, such as 0-3,8");
        options.value("--threads", "N", threads_, "How many threads share the arrays (default: 1)");
        options.value("--node", "N", node_, "Put the arrays on this node (default: the nearest)");
        options.value("--isa", "NAME", instruction_set_,
                      "sse2, avx2, avx512 or neon (default: the widest that this CPU has)");
        options.value("--passes", "N", passes_,
                      "Times through the arrays in a run (default: about a second's worth)");
        options.value("--runs", "N", runs_, "How many runs to time (default: 1)");
        options.flag("--json", json_, "Print one JSON document");
    }

    ExitCode run() override {
        if (passes_ == 0U || runs_ == 0U || threads_ == 0U) {
            throw UsageError("--passes, --runs and --threads must be at least 1");
        }
        const Topology topology = discover_topology();
        KernelSetup setup{.kernel = kernel(),
                          .cpus = pin_ ? pinned_cpus(topology) : chosen_cpus(topology),
                          .instruction_set = instruction_set()};
        if (info_of(setup.kernel).family != KernelFamily::loop) {
            setup.node = node(topology, setup.cpus);
            setup.bytes = size(topology, setup);
        }
        const BenchResult result = run_bench(setup, passes_, runs_.value_or(1));
        if (json_) {
            print(bench_json(result, topology));
        } else {
            print(bench_text(result, topology));
        }
        const std::string problem = problem_of(result);
        if (!problem.empty()) {
            print_message(problem);
        }
        return problem.empty() ? ExitCode::done : ExitCode::failed;
    }

private:
    Kernel kernel() const {
        if (const auto kernel = parse_kernel(kernel_)) {
            return *kernel;
        }
        throw UsageError(fmt::format("unknown benchmark '{}'; {}", kernel_, kernel_list()));
    }

    InstructionSet instruction_set() const {
        if (!instruction_set_) {
            return widest_instruction_set();
        }
        if (const auto set = parse_instruction_set(*instruction_set_)) {
            return *set;
        }
        throw UsageError(
            fmt::format("--isa takes sse2, avx2, avx512 or neon, not '{}'", *instruction_set_));
    }

    std::vector<unsigned> pinned_cpus(const Topology& topology) const {
        if (socket_ || threads_) {
            throw UsageError("--pin names the CPUs, so leave out --socket and --threads");
        }
        const auto cpus = parse_number_list(*pin_);
        if (!cpus || cpus->empty()) {
            throw UsageError(fmt::format("--pin takes a list such as 0-3,8, not '{}'", *pin_));
        }
        const std::vector<unsigned> usable = topology.usable_cpus();
        for (const unsigned cpu : *cpus) {
            if (!holds(usable, cpu)) {
                throw UsageError(fmt::format("cannot run on CPU {}; this process may use {}", cpu,
                                             listed(usable)));
            }
        }
        return *cpus;
    }

    std::vector<unsigned> chosen_cpus(const Topology& topology) const {
        std::vector<unsigned> cpus = topology.usable_cpus(socket_);
        if (cpus.empty()) {
            std::vector<unsigned> sockets;
            for (const Socket& socket : topology.sockets) {
                if (!topology.usable_cpus(socket.id).empty()) {
                    sockets.push_back(socket.id);
                }
            }
            throw UsageError(fmt::format("cannot run on socket {}; this process may use socket {}",
                                         socket_.value_or(0), listed(sockets)));
        }
        if (threads_ > cpus.size()) {
            throw UsageError(fmt::format("cannot pin {} threads; this process may use {}{}",
                                         *threads_, counted(cpus.size(), "CPU"),
                                         socket_ ? " of that socket" : ""));
        }
        cpus.resize(threads_.value_or(1));
        return cpus;
    }

    /// Nothing if the threads have no one nearest node.
    std::optional<unsigned> node(const Topology& topology,
                                 const std::vector<unsigned>& cpus) const {
        if (node_ && !holds(topology.usable_nodes(), *node_)) {
            throw UsageError(
                fmt::format("cannot put memory on node {}; this process may use node {}", *node_,
                            listed(topology.usable_nodes())));
        }
        if (node_) {
            return node_;
        }
        const std::optional<unsigned> near = topology.local_node(cpus.front());
        const bool shared = std::ranges::all_of(
            cpus, [&](unsigned cpu) { return topology.local_node(cpu) == near; });
        return shared ? near : std::nullopt;
    }

    std::uint64_t size(const Topology& topology, const KernelSetup& setup) const {
        std::uint64_t available = topology.memory_limit_bytes;
        if (setup.node) {
            available = std::min(available, topology.find_node(*setup.node)->available_bytes);
        }
        if (!size_) {
            const Socket& largest =
                *std::ranges::max_element(topology.sockets, {}, &Socket::cache_bytes);
            return std::min(std::max(4 * largest.cache_bytes, std::uint64_t{64} << 20),
                            available / 2);
        }
        const auto bytes = parse_size(*size_);
        if (!bytes) {
            throw UsageError(
                fmt::format("--size takes bytes, such as 4096, 64KiB or 1GB, not '{}'", *size_));
        }
        if (*bytes > available) {
            throw UsageError(fmt::format("--size {} is more than the {} that is available", *size_,
                                         format_size(available)));
        }
        return *bytes;
    }

    std::string kernel_;
    std::optional<std::string> size_;
    std::optional<unsigned> socket_;
    std::optional<std::string> pin_;
    std::optional<unsigned> threads_;
    std::optional<unsigned> node_;
    std::optional<std::string> instruction_set_;
    std::optional<unsigned> passes_;
    std::optional<unsigned> runs_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_bench_command() {
    return std::make_unique<BenchCommand>();
}

} // namespace evcheck::cli
