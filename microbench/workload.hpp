// A kernel made ready to run, so that set-up and checking stay outside the measured window.
#pragma once

#include "microbench/buffer.hpp"
#include "microbench/kernel.hpp"

#include <memory>

namespace evcheck {

class Workload {
public:
    /// Starts and pins the threads, and fills the arrays with non-zero data. The calling thread is
    /// the first of them and stays pinned until the workload ends, so counters attached to it see
    /// all the work of a one-thread kernel. Throws MachineError.
    explicit Workload(const KernelSetup& setup);
    Workload(const Workload&) = delete;
    Workload& operator=(const Workload&) = delete;
    ~Workload();

    /// The measured window; returns its seconds. It allocates nothing, and with one thread makes no
    /// system call. It may be repeated.
    double run(std::uint64_t passes);

    /// Whether the last run computed what it should. Reads all the arrays.
    bool result_is_correct() const;
    PagePlacement placement() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Exactly `count` store instructions to `target`, and no other access: for a hardware breakpoint.
void store_repeatedly(std::uint64_t& target, std::uint64_t count);

} // namespace evcheck
