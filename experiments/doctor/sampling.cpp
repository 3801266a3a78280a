#include "experiments/doctor/sampling.hpp"

#include "eventdb/support/descriptor.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

namespace evcheck::doctor {
namespace {

constexpr std::size_t data_pages = 4;
constexpr std::uint64_t enough_samples = 10;
constexpr double patience_seconds = 0.1;

/// The kernel stops writing when it is full, since nothing is ever consumed.
class RingBuffer {
public:
    explicit RingBuffer(int descriptor)
        : page_bytes_(static_cast<std::size_t>(::sysconf(_SC_PAGESIZE))),
          start_(::mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {}
    RingBuffer(const RingBuffer&) = delete;
    RingBuffer& operator=(const RingBuffer&) = delete;
    ~RingBuffer() {
        if (is_mapped()) {
            ::munmap(start_, bytes());
        }
    }

    bool is_mapped() const { return start_ != MAP_FAILED; }

    std::uint64_t count_samples() const {
        auto& control = *static_cast<perf_event_mmap_page*>(start_);
        const std::uint64_t end =
            std::atomic_ref(control.data_head).load(std::memory_order_acquire);
        const char* records = static_cast<const char*>(start_) + page_bytes_;
        std::uint64_t samples = 0;
        perf_event_header header{};
        for (std::uint64_t at = 0; at < end && at + sizeof header <= data_pages * page_bytes_;
             at += header.size) {
            std::memcpy(&header, records + at, sizeof header);
            if (header.size == 0) {
                break;
            }
            samples += header.type == PERF_RECORD_SAMPLE ? 1 : 0;
        }
        return samples;
    }

private:
    std::size_t bytes() const { return (1 + data_pages) * page_bytes_; }

    std::size_t page_bytes_;
    void* start_;
};

double thread_seconds() {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void spin() {
    volatile unsigned sink = 0;
    for (unsigned step = 0; step < 100'000; ++step) {
        sink = sink + step;
    }
}

} // namespace

SamplingTrial try_sampling(const CounterRequest& request) {
    perf_event_attr attr{};
    attr.size = sizeof attr;
    attr.type = request.type;
    attr.config = request.raw.config;
    attr.sample_period = request.sample_period;
    attr.sample_type = PERF_SAMPLE_IP;
    attr.precise_ip = request.precise & 3U;
    attr.exclude_kernel = request.user_only;
    attr.exclude_hv = request.user_only;
    attr.disabled = 1;
    attr.wakeup_events = 1; // or PEBS would hold records back until its own buffer fills
    const bool whole_cpu = request.target == CounterTarget::whole_cpu;
    const Descriptor event(static_cast<int>(
        ::syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0,
                  request.cpu ? static_cast<int>(*request.cpu) : -1, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!event.is_open()) {
        return {.open_error = errno};
    }
    const RingBuffer buffer(event.get());
    if (!buffer.is_mapped()) {
        return {.buffer_error = errno};
    }
    ::ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
    const double deadline = thread_seconds() + patience_seconds;
    while (buffer.count_samples() < enough_samples && thread_seconds() < deadline) {
        spin();
    }
    ::ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
    return {.samples = buffer.count_samples()};
}

} // namespace evcheck::doctor
