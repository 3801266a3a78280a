// One-thread triad over 1 GB: evcheck against the best of likwid-bench's three variants, on the
// same CPU and in alternation, so that a change in the machine's load hits both.
#include "eventdb/support/json.hpp"
#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "microbench/kernel.hpp"
#include "microbench/pinning.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

namespace {

using namespace evcheck;

constexpr int rounds = 7;
constexpr const char* passes = "10";
constexpr double target = 0.95;

std::string output_of(const std::vector<std::string>& command) {
    const ProcessResult result = run_process(command);
    if (result.status != 0) {
        throw std::runtime_error(fmt::format("{} failed: {}", join(command, " "), result.err));
    }
    return result.out;
}

double evcheck_gigabytes_per_second(const std::string& program, unsigned cpu) {
    const Json run = Json::parse(output_of({program, "bench", "triad", "--size", "1GB", "--passes",
                                            passes, "--pin", std::to_string(cpu), "--json"}))
                         .at("runs")
                         .at(0);
    return run.at("bytes").get<double>() / run.at("seconds").get<double>() / 1e9;
}

/// likwid-bench takes the first CPU of the domain, and counts bytes as STREAM does.
double likwid_gigabytes_per_second(const std::string& kernel) {
    const std::string output =
        output_of({"likwid-bench", "-t", kernel, "-w", "N:1GB:1", "-i", passes});
    constexpr std::string_view label = "MByte/s:";
    const std::size_t at = output.find(label);
    if (at == std::string::npos) {
        throw std::runtime_error("likwid-bench printed no bandwidth:\n" + output);
    }
    return std::stod(output.substr(at + label.size())) / 1e3;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

bool compare(const std::string& program) {
    std::vector<std::string> peers{"stream_sse", "stream_avx", "stream_avx512"};
    peers.resize(static_cast<std::size_t>(widest_instruction_set()) + 1);
    const unsigned cpu = current_affinity().front();
    std::vector<double> ours;
    ours.reserve(rounds);
    std::map<std::string, std::vector<double>> theirs;
    for (int round = 0; round < rounds; ++round) {
        ours.push_back(evcheck_gigabytes_per_second(program, cpu));
        for (const std::string& peer : peers) {
            theirs[peer].push_back(likwid_gigabytes_per_second(peer));
        }
    }
    fmt::print("One-thread triad over 1 GB, median of {} alternating rounds\n", rounds);
    fmt::print("{:28}{:7.2f} GB/s\n", "evcheck bench triad", median(ours));
    double best = 0;
    for (const std::string& peer : peers) {
        fmt::print("likwid-bench {:15}{:7.2f} GB/s\n", peer, median(theirs[peer]));
        best = std::max(best, median(theirs[peer]));
    }
    fmt::print("ratio to the best: {:.3f} (target: at least {})\n", median(ours) / best, target);
    return median(ours) / best >= target;
}

} // namespace

int main(int argc, char** argv) {
    try {
        const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "..";
        return compare(argc > 1 ? argv[1] : (build / "evcheck").string()) ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
