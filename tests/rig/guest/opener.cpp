// opener: asks the kernel for the groups on standard input, one to a line. An event is
// PMU CONFIG CONFIG1 PRECISE PERIOD, where PMU is a type's number or a name in sysfs. Prints "ok",
// "never" for a group that opens and is not scheduled, or ERRNO@POSITION for a refused event.
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

class Group {
public:
    Group() = default;
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group() {
        for (; !descriptors_.empty(); descriptors_.pop_back()) {
            ::close(descriptors_.back());
        }
    }

    /// Empty if the kernel takes it.
    std::string add(perf_event_attr& attributes) {
        attributes.disabled = descriptors_.empty() ? 1 : 0;
        const long descriptor = ::syscall(SYS_perf_event_open, &attributes, 0, -1,
                                          descriptors_.empty() ? -1 : descriptors_.front(), 0);
        if (descriptor < 0) {
            return std::string(::strerrorname_np(errno)) + "@" +
                   std::to_string(descriptors_.size());
        }
        descriptors_.push_back(static_cast<int>(descriptor));
        return "";
    }

    bool runs() const {
        const int leader = descriptors_.front();
        ::ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
        ::getppid();
        ::ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
        std::array<std::uint64_t, 2> count_and_time{};
        return ::read(leader, count_and_time.data(), sizeof count_and_time) > 0 &&
               count_and_time[1] != 0;
    }

private:
    std::vector<int> descriptors_;
};

std::uint32_t type_of(const std::string& pmu) {
    static std::map<std::string, std::uint32_t> types;
    const auto [known, is_new] = types.try_emplace(pmu);
    if (is_new && !(std::istringstream(pmu) >> known->second)) {
        std::ifstream("/sys/bus/event_source/devices/" + pmu + "/type") >> known->second;
    }
    return known->second;
}

std::string try_group(const std::string& line) {
    std::istringstream words(line);
    Group group;
    for (std::string pmu; words >> pmu;) {
        perf_event_attr attributes{};
        unsigned precise = 0;
        words >> attributes.config >> attributes.config1 >> precise >> attributes.sample_period;
        attributes.size = sizeof attributes;
        attributes.type = type_of(pmu);
        attributes.precise_ip = precise & 3;
        attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
        if (std::string refusal = group.add(attributes); !refusal.empty()) {
            return refusal;
        }
    }
    return group.runs() ? "ok" : "never";
}

} // namespace

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        std::cout << try_group(line) << '\n';
    }
}
