#include "experiments/refusal.hpp"

#include <fmt/core.h>

#include <cerrno>

namespace evcheck {
namespace {

bool is_core(const CounterRequest& request) {
    return request.type == pmu_type::hardware || request.type == pmu_type::cache ||
           request.type == pmu_type::raw || is_core_pmu(request.pmu);
}

/// PMUs with a type assigned at boot, other than a hybrid's small cores.
bool is_uncore(const CounterRequest& request) {
    return request.type > pmu_type::breakpoint && !is_core(request);
}

Refusal not_permitted(int error, const CounterRequest& request,
                      const CountingConditions& conditions) {
    int needed = request.user_only ? 2 : 1;
    std::string_view what = request.user_only ? "all counting" : "counting in kernel mode";
    if (request.target == CounterTarget::whole_cpu) {
        needed = 0;
        what = "counting a whole CPU or socket";
    }
    if (!conditions.privileged && conditions.paranoid.value_or(needed) > needed) {
        return {fmt::format("perf_event_paranoid is {}, which forbids {} to this user",
                            *conditions.paranoid, what),
                fmt::format("run as root{}, or set 'sysctl kernel.perf_event_paranoid={}'",
                            *conditions.paranoid < 3 ? " or with CAP_PERFMON" : "", needed)};
    }
    return {fmt::format("a seccomp filter, a user namespace or a security module forbids "
                        "perf_event_open ({})",
                        errno_text(error)),
            "in a container, grant CAP_PERFMON and allow the system call"};
}

Refusal not_found(const CounterRequest& request, const CountingConditions& conditions) {
    if (is_core(request) && !conditions.has_core_pmu) {
        return explain_missing_pmu("cpu", conditions);
    }
    if (request.pmu.starts_with("cpu_")) {
        return {fmt::format("the CPU is not of the core type {}", request.pmu),
                "use a CPU from that PMU's 'cpus' file in sysfs"};
    }
    if (is_uncore(request)) {
        return explain_missing_pmu(request.pmu, conditions);
    }
    return {"the kernel has no such event for this CPU", ""};
}

Refusal invalid(const CounterRequest& request) {
    if (is_uncore(request)) {
        if (request.target != CounterTarget::whole_cpu) {
            return {fmt::format("{} cannot count for one thread", request.pmu),
                    "count system-wide (perf's -a)"};
        }
        if (request.user_only) {
            return {fmt::format("{} cannot tell user from kernel mode", request.pmu),
                    "leave out the privilege modifiers"};
        }
        if (request.sample_period != 0) {
            return {fmt::format("{} cannot sample", request.pmu), "count instead"};
        }
        return {fmt::format("{} has no box on this die, or refuses the encoding", request.pmu),
                "check the PMU's cpumask and format files in sysfs"};
    }
    if (request.precise != 0) {
        return request.sample_period == 0
                   ? Refusal{"a precise event must sample", "set a sample period"}
                   : Refusal{"the event cannot be precise on this CPU", "leave out ':p'"};
    }
    if (is_core(request) && request.raw.config1 != 0) {
        return {"config1 has a bit that this CPU's extra register lacks",
                "see 'evcheck decode' for the valid bits"};
    }
    return {"the kernel refuses the encoding", ""};
}

Refusal unsupported(const CounterRequest& request, const CountingConditions& conditions) {
    if (request.precise != 0) {
        return {fmt::format("precise level {} is more than this {} offers", request.precise,
                            conditions.virtual_machine ? "virtual machine" : "CPU"),
                "ask for a lower level"};
    }
    if (request.sample_period != 0) {
        return {"the PMU cannot sample", "count instead"};
    }
    return {"the PMU does not support this combination of settings", ""};
}

} // namespace

Refusal explain_refusal(int error, const CounterRequest& request,
                        const CountingConditions& conditions) {
    switch (error) {
    case EACCES:
    case EPERM:
        return not_permitted(error, request, conditions);
    case ENOENT:
        return not_found(request, conditions);
    case EINVAL:
        return invalid(request);
    case EOPNOTSUPP:
        return unsupported(request, conditions);
    case ENODEV:
        return {is_uncore(request) ? fmt::format("{} has no box on this socket", request.pmu)
                                   : "the CPU is offline or lacks the feature",
                "use an online CPU that the PMU covers"};
    case ENXIO:
        return {"the hypervisor hides the event's extra register", "run on bare metal"};
    case EMFILE:
    case ENFILE:
        return {"no file descriptor is free, and each counter needs one",
                "raise the limit with 'ulimit -n'"};
    case ENOSPC:
        return {"all debug registers are taken", "stop the debugger or profiler that holds them"};
    case EBUSY:
        return {"another program or the firmware holds the PMU", "stop other profilers"};
    case ENOSYS:
        return {"the kernel or sandbox has no perf_event_open",
                "use a kernel built with CONFIG_PERF_EVENTS"};
    default:
        return {fmt::format("perf_event_open failed: {}", errno_text(error)), ""};
    }
}

Refusal explain_missing_pmu(std::string_view pmu, const CountingConditions& conditions) {
    const bool core = is_core_pmu(pmu);
    if (conditions.virtual_machine) {
        return core ? Refusal{"this virtual machine has no core PMU",
                              "enable the hypervisor's virtual PMU, or run on bare metal"}
                    : Refusal{fmt::format("this virtual machine has no {} PMU", pmu),
                              "run on bare metal"};
    }
    if (core) {
        return {"the kernel found no core PMU",
                "see 'dmesg | grep -i \"performance events\"', or use a newer kernel"};
    }
    const std::string_view driver = pmu.starts_with("amd")      ? "the amd-uncore module"
                                    : pmu.starts_with("uncore") ? "the intel-uncore module"
                                                                : "its driver";
    return {fmt::format("the kernel lists no {} PMU", pmu),
            fmt::format("load {}, or use a newer kernel", driver)};
}

std::string to_string(const Refusal& refusal) {
    return refusal.remedy.empty() ? refusal.cause : refusal.cause + "; " + refusal.remedy;
}

} // namespace evcheck
