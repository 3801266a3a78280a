// The seam for running work: the real kernels here, a simulated machine in the tests.
#pragma once

#include "microbench/kernel.hpp"

#include <memory>

namespace evcheck {

enum class JobKind { kernel, touch_pages, store_to_watched_word };

/// The work of one window, on one thread.
struct JobSetup {
    JobKind kind = JobKind::kernel;
    Kernel kernel = Kernel::triad;
    std::uint64_t bytes = 0;
    std::uint64_t passes = 1; // of the kernel; or the number of stores
    unsigned cpu = 0;
    unsigned node = 0;

    bool operator==(const JobSetup&) const = default;
};

/// The kernel's name, "touch-pages" or "watched-stores".
std::string_view name_of(const JobSetup& job);
KernelCost cost_of(const JobSetup& job);

struct Inspection {
    std::optional<double> placed; // the share of its pages on its node, if that can be told
    bool on_its_cpu = true;
    bool result_is_correct = true;
};

class Job {
public:
    virtual ~Job() = default;
    /// Whatever must happen before each window and outside it.
    virtual void rewind() {}
    /// The window; returns its seconds.
    virtual double run() = 0;
    virtual Inspection inspect() const = 0;
};

class Testbed {
public:
    virtual ~Testbed() = default;
    /// Pins the calling thread for the job's life, and fills its memory. Throws MachineError.
    virtual std::unique_ptr<Job> prepare(const JobSetup& setup) = 0;
    /// Does nothing for about that long, and returns how long.
    virtual double idle(double seconds) = 0;
    /// Where store_to_watched_word stores.
    virtual std::uint64_t watched_address() const = 0;
};

class ThisMachine final : public Testbed {
public:
    std::unique_ptr<Job> prepare(const JobSetup& setup) override;
    double idle(double seconds) override;
    std::uint64_t watched_address() const override;

private:
    std::uint64_t watched_word_ = 0;
};

} // namespace evcheck
