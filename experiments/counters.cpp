#include "experiments/counters.hpp"

#include "eventdb/hardware/target.hpp"
#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/text_file.hpp"

#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>

namespace evcheck {
namespace {

class PerfCounter final : public Counter {
public:
    explicit PerfCounter(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

    std::optional<Reading> read() override {
        std::array<std::uint64_t, 3> words{};
        if (::read(descriptor_.get(), words.data(), sizeof words) != sizeof words) {
            return std::nullopt;
        }
        return Reading{words[0], words[1], words[2]};
    }

private:
    Descriptor descriptor_;
};

perf_event_attr attributes_of(const CounterRequest& request) {
    perf_event_attr attr{};
    attr.size = sizeof attr;
    attr.type = request.type;
    attr.config = request.raw.config;
    attr.config1 = request.raw.config1;
    attr.config2 = request.raw.config2;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.exclude_kernel = request.user_only;
    attr.exclude_hv = request.user_only;
    attr.precise_ip = request.precise & 3U;
    attr.sample_period = request.sample_period;
    if (request.type == pmu_type::breakpoint) {
        attr.bp_type = HW_BREAKPOINT_W;
    }
    return attr;
}

bool has_capability(unsigned capability) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
    return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
           (sets.at(capability / 32).effective >> (capability % 32) & 1U) != 0;
}

std::optional<int> paranoid_level() {
    const auto text = read_kernel_value("/proc/sys/kernel/perf_event_paranoid");
    int level = 0;
    if (!text ||
        std::from_chars(text->data(), text->data() + text->size(), level).ec != std::errc{}) {
        return std::nullopt;
    }
    return level;
}

bool lists_core_pmu() {
    std::error_code missing;
    return std::ranges::any_of(
        std::filesystem::directory_iterator("/sys/bus/event_source/devices", missing),
        [](const auto& pmu) { return is_core_pmu(pmu.path().filename().native()); });
}

} // namespace

OpenedCounter PerfEvents::open(const CounterRequest& request) {
    perf_event_attr attr = attributes_of(request);
    const int pid = request.target == CounterTarget::whole_cpu ? -1 : 0;
    const int cpu = request.cpu ? static_cast<int>(*request.cpu) : -1;
    Descriptor descriptor(static_cast<int>(
        ::syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!descriptor.is_open()) {
        return {nullptr, errno};
    }
    return {std::make_unique<PerfCounter>(std::move(descriptor)), 0};
}

CountingConditions PerfEvents::conditions() const {
    constexpr unsigned cap_perfmon = 38; // missing from the headers of kernels before 5.8
    CountingConditions conditions;
    conditions.paranoid = paranoid_level();
    // Debian's level 3 yields to CAP_SYS_ADMIN only.
    conditions.privileged = has_capability(CAP_SYS_ADMIN) ||
                            (has_capability(cap_perfmon) && conditions.paranoid.value_or(0) < 3);
    conditions.virtual_machine = !hardware::target_of(host_cpu()).detect_hypervisor().empty();
    conditions.has_core_pmu = lists_core_pmu();
    return conditions;
}

} // namespace evcheck
