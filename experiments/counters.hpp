// The seam for opening and reading counters, and the kernel's perf_event_open behind it.
#pragma once

#include "eventdb/event.hpp"

#include <memory>

namespace evcheck {

/// The fixed values of perf_event_attr.type.
namespace pmu_type {
inline constexpr std::uint32_t hardware = 0;
inline constexpr std::uint32_t software = 1;
inline constexpr std::uint32_t tracepoint = 2;
inline constexpr std::uint32_t cache = 3;
inline constexpr std::uint32_t raw = 4;
inline constexpr std::uint32_t breakpoint = 5;
} // namespace pmu_type

enum class CounterTarget { this_thread, whole_cpu };

struct CounterRequest {
    std::string pmu; // the kernel's name, for messages: "cpu", "uncore_imc_0", "software"
    std::uint32_t type = pmu_type::raw;
    /// A breakpoint counts stores to the `config2` bytes at the address `config1`.
    RawConfig raw;
    CounterTarget target = CounterTarget::this_thread;
    std::optional<unsigned> cpu; // required for whole_cpu
    bool user_only = false;      // uncore PMUs refuse this
    unsigned precise = 0;
    std::uint64_t sample_period = 0;

    bool operator==(const CounterRequest&) const = default;
};

/// Totals since the counter was opened.
struct Reading {
    std::uint64_t value = 0;
    std::uint64_t enabled_ns = 0;
    std::uint64_t running_ns = 0;
};

/// Counts from the moment it is opened until it is destroyed.
class Counter {
public:
    virtual ~Counter() = default;
    /// Nothing if the kernel no longer delivers a value.
    virtual std::optional<Reading> read() = 0;
};

struct OpenedCounter {
    std::unique_ptr<Counter> counter; // null if it was refused
    int error = 0;                    // then the errno
};

/// What decides whether a counter opens, beyond the request itself.
struct CountingConditions {
    std::optional<int> paranoid; // nothing if the kernel has no perf_event_paranoid
    bool privileged = false;     // has a capability that lifts this level
    bool virtual_machine = false;
    bool has_core_pmu = false;
};

class CounterSource {
public:
    virtual ~CounterSource() = default;
    virtual OpenedCounter open(const CounterRequest& request) = 0;
    virtual CountingConditions conditions() const = 0;
};

/// The running kernel.
class PerfEvents final : public CounterSource {
public:
    OpenedCounter open(const CounterRequest& request) override;
    CountingConditions conditions() const override;
};

} // namespace evcheck
