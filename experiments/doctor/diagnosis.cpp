#include "experiments/doctor/diagnosis.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"
#include "experiments/limits.hpp"
#include "microbench/pinning.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>

namespace evcheck::doctor {
namespace {

// A multiple of 16, as AMD's IBS wants it; in nanoseconds for the timer.
constexpr std::uint64_t sample_period = 200'000;
constexpr unsigned highest_precise = 3;
// Linux, arch/x86/events/amd/ibs.c.
constexpr unsigned highest_precise_of_ibs = 2;
constexpr unsigned first_family_with_ibs = 0x10;

void sort_unique(std::vector<unsigned>& numbers) {
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

std::vector<PmuSummary> summarise(const Host& host) {
    std::vector<PmuSummary> summaries;
    for (const Pmu& pmu : host.pmus) {
        // The number in armv8_pmuv3_1 tells a kind of core, and not a box.
        const std::string_view kind = is_core_pmu(pmu.name) ? pmu.name : pmu.kind();
        auto summary = std::ranges::find(summaries, kind, &PmuSummary::kind);
        if (summary == summaries.end()) {
            summary = summaries.insert(summary, {std::string(kind)});
        }
        ++summary->boxes;
        for (const LogicalCpu& cpu : host.cpus) {
            if (std::ranges::count(pmu.cpus, cpu.id) != 0) {
                summary->cpus.push_back(cpu.id);
                summary->sockets.push_back(cpu.socket);
            }
        }
        sort_unique(summary->cpus);
        sort_unique(summary->sockets);
    }
    return summaries;
}

bool is_uncore(std::string_view pmu) {
    return pmu.starts_with("uncore") || pmu == "amd_df" || pmu == "amd_l3" ||
           pmu.starts_with("amd_umc");
}

/// One of the kernel's named events, or else code 0, which every ordinary box accepts.
RawConfig some_event(const Pmu& pmu) {
    const auto alias = std::ranges::find_if(
        pmu.aliases, [](const PmuAlias& named) { return !contains(named.terms, "?"); });
    return alias == pmu.aliases.end() ? RawConfig{} : config_of_terms(alias->terms, pmu);
}

void stay_busy() {
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    while (std::chrono::steady_clock::now() < end) {
    }
}

class Examination {
public:
    Examination(Diagnosis& diagnosis, CounterSource& counters, const Sampler& sampler)
        : diagnosis_(diagnosis), counters_(counters), sampler_(sampler) {}

    /// Software events show what the permissions allow, on a machine without a PMU too.
    void try_permissions() {
        const RawConfig clock{.config = PERF_COUNT_SW_CPU_CLOCK};
        CounterRequest request{"software", pmu_type::software, clock};
        request.user_only = true;
        count("own process, user mode", request, true);
        request.sample_period = sample_period;
        sample("sampling by timer", request, std::nullopt);
        count("own process, kernel mode", {"software", pmu_type::software, clock}, true);
        count("a whole CPU",
              {"software", pmu_type::software, clock, CounterTarget::whole_cpu,
               diagnosis_.host.cpus.empty() ? 0 : diagnosis_.host.cpus.front().id},
              true);
    }

    /// A hybrid has a PMU for each type of core, which counts only on its own CPUs.
    void try_cores() {
        const Host& host = diagnosis_.host;
        bool is_hybrid = false;
        for (const Pmu& pmu : host.pmus) {
            if (!is_core_pmu(pmu.name) || pmu.cpus.empty() || !pmu.type) {
                continue;
            }
            is_hybrid = true;
            const auto cpu = std::ranges::find_if(host.cpus, [&pmu](const LogicalCpu& candidate) {
                return candidate.allowed && std::ranges::count(pmu.cpus, candidate.id) != 0;
            });
            if (cpu != host.cpus.end()) {
                const ThreadPin pin(cpu->id);
                try_core(cycles_on(pmu, cpu->id));
            }
        }
        if (!is_hybrid) {
            try_core({"cpu", pmu_type::hardware, {PERF_COUNT_HW_CPU_CYCLES}});
        }
    }

    void try_uncore() {
        for (const PmuSummary& summary : diagnosis_.pmus) {
            if (!is_uncore(summary.kind)) {
                continue;
            }
            const Pmu& pmu = *std::ranges::find(diagnosis_.host.pmus, summary.kind, &Pmu::kind);
            if (pmu.type && !pmu.cpus.empty()) {
                count(summary.kind,
                      {pmu.name, *pmu.type, some_event(pmu), CounterTarget::whole_cpu,
                       pmu.cpus.front()},
                      false);
            }
        }
        const auto has_uncore = [](const std::vector<Pmu>& pmus) {
            return std::ranges::any_of(pmus, is_uncore, &Pmu::name);
        };
        if (!has_uncore(diagnosis_.host.pmus) && has_uncore(builtin_pmus(diagnosis_.host.cpu))) {
            const bool intel = diagnosis_.host.cpu.vendor == Vendor::intel;
            Probe probe{
                .name = "uncore", .pmu = intel ? "uncore" : "amd_df", .outcome = Outcome::refused};
            probe.refusal = explain_missing_pmu(probe.pmu, diagnosis_.conditions);
            const std::string load =
                intel ? "sudo modprobe intel-uncore" : "sudo modprobe amd-uncore";
            record(std::move(probe), diagnosis_.conditions.virtual_machine ? "" : load);
        }
    }

private:
    /// Before Linux 6.6 only Intel's driver takes a PMU's type in the config. Others go by the CPU.
    CounterRequest cycles_on(const Pmu& pmu, unsigned cpu) const {
        CounterRequest request{pmu.name, pmu_type::hardware, {PERF_COUNT_HW_CPU_CYCLES}};
        if (hardware::target_of(diagnosis_.host.cpu).hybrid_pmus.empty()) {
            request.cpu = cpu;
        } else {
            request.raw.config |= std::uint64_t{*pmu.type} << PERF_PMU_TYPE_SHIFT;
        }
        return request;
    }

    void try_core(CounterRequest request) {
        request.user_only = true;
        count("core cycles", request, true);
        request.sample_period = sample_period;
        const std::string never_precise = reason_for(Limit::precise, diagnosis_.host.cpu);
        for (unsigned level = 0; level <= highest_precise; ++level) {
            request.precise = level;
            // IBS cannot leave out the kernel.
            request.user_only = !goes_to_ibs(request);
            const std::string name =
                "sampling cycles" + std::string(level == 0 ? 0 : 1, ':') + std::string(level, 'p');
            if (level != 0 && !never_precise.empty()) {
                record({name, request.pmu, level, Outcome::beyond_cpu, 0, 0, {never_precise}}, "");
            } else {
                sample(name, request, level);
            }
        }
    }

    bool goes_to_ibs(const CounterRequest& request) const {
        const Vendor vendor = diagnosis_.host.cpu.vendor;
        return (vendor == Vendor::amd || vendor == Vendor::hygon) && request.precise != 0;
    }

    /// Linux 6.1 takes IBS only for a whole CPU. Returns whether that is why the request was
    /// refused.
    bool retry_on_whole_cpu(const Probe& probe, CounterRequest request) {
        const auto cpu = std::ranges::find(diagnosis_.host.cpus, true, &LogicalCpu::allowed);
        if (!goes_to_ibs(request) || request.target == CounterTarget::whole_cpu ||
            cpu == diagnosis_.host.cpus.end()) {
            return false;
        }
        request.target = CounterTarget::whole_cpu;
        request.cpu = cpu->id;
        const ThreadPin pin(cpu->id);
        const SamplingTrial trial = sampler_(request);
        if (trial.open_error == EINVAL) {
            return false;
        }
        Probe refused = probe;
        refused.outcome = Outcome::refused;
        refused.error = EINVAL;
        refused.refusal = {"IBS needs system-wide mode on this kernel",
                           "sample with 'perf record -a', or use a newer kernel"};
        record(std::move(refused), "");
        record_sampling(probe.name + " with -a", request, probe.precise, trial);
        return true;
    }

    void count(std::string name, const CounterRequest& request, bool must_advance) {
        Probe probe{std::move(name), request.pmu};
        const OpenedCounter opened = counters_.open(request);
        if (opened.counter == nullptr) {
            refuse(std::move(probe), request, opened.error);
            return;
        }
        if (must_advance) {
            stay_busy();
            if (const Reading reading = opened.counter->read().value_or(Reading{});
                reading.value == 0) {
                probe.outcome = Outcome::silent;
                probe.refusal =
                    reading.running_ns == 0
                        ? Refusal{fmt::format("'{}' opens and never gets a counter", probe.name),
                                  "stop the profilers that hold them all"}
                        : Refusal{fmt::format("'{}' opens and counts nothing", probe.name),
                                  "in a virtual machine, check its virtual PMU"};
            }
        }
        record(std::move(probe), "");
    }

    void sample(std::string name, const CounterRequest& request, std::optional<unsigned> level) {
        const SamplingTrial trial = sampler_(request);
        if (trial.open_error != EINVAL ||
            !retry_on_whole_cpu({name, request.pmu, level}, request)) {
            record_sampling(std::move(name), request, level, trial);
        }
    }

    void record_sampling(std::string name, const CounterRequest& request,
                         std::optional<unsigned> level, const SamplingTrial& trial) {
        Probe probe{.name = std::move(name),
                    .pmu = request.pmu,
                    .precise = level,
                    .samples = trial.samples};
        if (trial.open_error != 0) {
            refuse(std::move(probe), request, trial.open_error);
        } else if (trial.buffer_error != 0) {
            probe.outcome = Outcome::refused;
            probe.error = trial.buffer_error;
            probe.refusal = {"no buffer for samples can be mapped: " +
                                 errno_text(trial.buffer_error),
                             "allow more locked memory"};
            record(std::move(probe), "sudo sysctl kernel.perf_event_mlock_kb=4096");
        } else {
            if (trial.samples == 0) {
                probe.outcome = Outcome::silent;
                probe.refusal = {fmt::format("{} opens, and no sample arrives", probe.name),
                                 request.precise != 0
                                     ? "use a lower precise level, or a newer kernel and microcode"
                                     : "sample with 'perf record -e cpu-clock'"};
            }
            record(std::move(probe), "");
        }
    }

    bool is_beyond_cpu(const CounterRequest& request, int error) const {
        const CoreDesign* design = find_core_design(diagnosis_.host.cpu, request.pmu);
        if (error != EOPNOTSUPP || design == nullptr) {
            return false;
        }
        const bool has_ibs =
            goes_to_ibs(request) && diagnosis_.host.cpu.family >= first_family_with_ibs;
        return request.precise > (has_ibs ? highest_precise_of_ibs : design->max_precise);
    }

    /// For a level that the model has, where Linux offers none at all.
    std::optional<Refusal> withheld(const CounterRequest& request, int error) const {
        const bool lowest_opened = std::ranges::any_of(diagnosis_.probes, [&](const Probe& probe) {
            return probe.pmu == request.pmu && probe.precise == 1 && probe.error != EOPNOTSUPP;
        });
        if (error != EOPNOTSUPP || request.precise == 0 || lowest_opened ||
            is_beyond_cpu(request, error) ||
            find_core_design(diagnosis_.host.cpu, request.pmu) == nullptr) {
            return std::nullopt;
        }
        const bool in_guest = diagnosis_.conditions.virtual_machine;
        if (goes_to_ibs(request)) {
            return Refusal{"IBS is missing on this machine",
                           in_guest ? "run on bare metal"
                                    : "turn IBS on in the firmware's settings"};
        }
        return in_guest ? Refusal{"this virtual machine has no PEBS", "run on bare metal"}
                        : Refusal{"Linux has turned PEBS off, as it does until a faulty microcode "
                                  "is updated",
                                  "see 'dmesg | grep PEBS', and update the microcode"};
    }

    /// The least setting that lets the request pass; empty if the setting is not what stops it.
    std::string permission_command(const CounterRequest& request, int error) const {
        const int needed =
            request.target == CounterTarget::whole_cpu ? 0 : (request.user_only ? 2 : 1);
        const CountingConditions& conditions = diagnosis_.conditions;
        const bool stopped = (error == EACCES || error == EPERM) && !conditions.privileged &&
                             conditions.paranoid > needed;
        return stopped ? fmt::format("sudo sysctl kernel.perf_event_paranoid={}", needed) : "";
    }

    void refuse(Probe probe, const CounterRequest& request, int error) {
        probe.outcome = is_beyond_cpu(request, error) ? Outcome::beyond_cpu : Outcome::refused;
        probe.error = error;
        probe.refusal = withheld(request, error)
                            .value_or(explain_refusal(error, request, diagnosis_.conditions));
        record(std::move(probe), permission_command(request, error));
    }

    void record(Probe probe, std::string command) {
        std::vector<Obstacle>& obstacles = diagnosis_.obstacles;
        const bool is_new = std::ranges::none_of(obstacles, [&](const Obstacle& obstacle) {
            return obstacle.refusal.cause == probe.refusal.cause;
        });
        if (is_new && (probe.outcome == Outcome::silent || probe.outcome == Outcome::refused)) {
            obstacles.push_back({probe.refusal, std::move(command)});
        }
        diagnosis_.probes.push_back(std::move(probe));
    }

    Diagnosis& diagnosis_;
    CounterSource& counters_;
    const Sampler& sampler_;
};

} // namespace

std::string_view to_string(Outcome outcome) {
    constexpr std::array<std::string_view, 4> names{"works", "silent", "refused", "beyond-cpu"};
    return names.at(static_cast<std::size_t>(outcome));
}

Diagnosis diagnose(Host host, CounterSource& counters, const Sampler& sampler) {
    Diagnosis diagnosis{.host = std::move(host), .conditions = counters.conditions()};
    diagnosis.pmus = summarise(diagnosis.host);
    Examination examination(diagnosis, counters, sampler);
    examination.try_permissions();
    examination.try_cores();
    examination.try_uncore();
    if (diagnosis.host.nmi_watchdog.value_or(false) && diagnosis.conditions.has_core_pmu) {
        diagnosis.obstacles.push_back(
            {{"the NMI watchdog holds a counter, so a group that needs all of them never runs",
              "turn it off while measuring"},
             "sudo sysctl kernel.nmi_watchdog=0"});
    }
    return diagnosis;
}

} // namespace evcheck::doctor
