#pragma once

#include <vector>

namespace evcheck {

/// The CPUs that the calling thread may run on.
std::vector<unsigned> current_affinity();

/// Keeps the calling thread on one CPU, and gives it its earlier CPUs back at the end.
class ThreadPin {
public:
    /// Throws MachineError.
    explicit ThreadPin(unsigned cpu);
    ThreadPin(const ThreadPin&) = delete;
    ThreadPin& operator=(const ThreadPin&) = delete;
    ~ThreadPin();

private:
    std::vector<unsigned> earlier_;
};

} // namespace evcheck
