#include "microbench/workload.hpp"

#include "microbench/machine_error.hpp"
#include "microbench/pinning.hpp"
#include "microbench/task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace evcheck {
namespace {

std::unique_ptr<Task> make_task(const TaskSetup& setup) {
    switch (info_of(setup.kernel).family) {
    case KernelFamily::stream:
        return make_stream_task(setup);
    case KernelFamily::chase:
        return make_chase_task(setup);
    case KernelFamily::loop:
        break;
    }
    return make_loop_task(setup);
}

} // namespace

/// A further thread. It sleeps between runs, so that it adds nothing to an idle baseline.
class Worker {
public:
    Worker(unsigned cpu, const TaskSetup& setup)
        : thread_([this, cpu, setup] { serve(cpu, setup); }) {}
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker() {
        wait_while(Phase::busy);
        enter(Phase::closing);
        thread_.join();
    }

    void start(std::uint64_t passes) {
        passes_ = passes;
        enter(Phase::busy);
    }

    /// Waits for the set-up or the run.
    void finish() {
        wait_while(Phase::busy);
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

    const Task& task() const { return *task_; }

private:
    enum class Phase { busy, idle, closing };

    void serve(unsigned cpu, const TaskSetup& setup) {
        try {
            const ThreadPin pin(cpu);
            task_ = make_task(setup);
            enter(Phase::idle);
            while (wait_while(Phase::idle) == Phase::busy) {
                task_->run(passes_);
                enter(Phase::idle);
            }
        } catch (...) {
            failure_ = std::current_exception();
            enter(Phase::idle);
        }
    }

    void enter(Phase phase) {
        const std::lock_guard lock(mutex_);
        phase_ = phase;
        changed_.notify_all();
    }

    Phase wait_while(Phase phase) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return phase_ != phase; });
        return phase_;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    Phase phase_ = Phase::busy;
    std::uint64_t passes_ = 0;
    std::unique_ptr<Task> task_;
    std::exception_ptr failure_;
    std::thread thread_; // last, because it uses the others from its start
};

namespace {

void check_setup(const KernelSetup& setup) {
    if (setup.cpus.empty()) {
        throw MachineError("there is no CPU to run the workload on");
    }
    if (std::ranges::count(usable_instruction_sets(), setup.instruction_set) == 0) {
        throw MachineError(fmt::format("this CPU has no {}; its widest instruction set is {}",
                                       to_string(setup.instruction_set),
                                       to_string(widest_instruction_set())));
    }
    if (share_of_one_thread(setup).bytes < least_bytes(setup.kernel)) {
        throw MachineError(fmt::format("{} needs at least {} bytes for each thread",
                                       to_string(setup.kernel), least_bytes(setup.kernel)));
    }
}

} // namespace

struct Workload::State {
    explicit State(unsigned cpu) : pin(cpu) {}

    ThreadPin pin;
    std::unique_ptr<Task> own_task;
    std::deque<Worker> workers;
    std::uint64_t last_passes = 0;
};

Workload::Workload(const KernelSetup& setup) {
    check_setup(setup);
    state_ = std::make_unique<State>(setup.cpus.front());
    const TaskSetup share = share_of_one_thread(setup);
    for (const unsigned cpu : std::span(setup.cpus).subspan(1)) {
        try {
            state_->workers.emplace_back(cpu, share);
        } catch (const std::system_error& error) {
            throw MachineError(
                fmt::format("cannot start a thread for CPU {}: {}", cpu, error.what()));
        }
    }
    state_->own_task = make_task(share);
    for (Worker& worker : state_->workers) {
        worker.finish();
    }
}

Workload::~Workload() = default;

double Workload::run(std::uint64_t passes) {
    if (passes == 0) {
        return 0;
    }
    state_->last_passes = passes;
    const auto start = std::chrono::steady_clock::now();
    for (Worker& worker : state_->workers) {
        worker.start(passes);
    }
    state_->own_task->run(passes);
    for (Worker& worker : state_->workers) {
        worker.finish();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool Workload::result_is_correct() const {
    const std::uint64_t passes = state_->last_passes;
    return passes > 0 && state_->own_task->result_is_correct(passes) &&
           std::ranges::all_of(state_->workers, [&](const Worker& worker) {
               return worker.task().result_is_correct(passes);
           });
}

PagePlacement Workload::placement() const {
    PagePlacement placement = state_->own_task->placement();
    for (const Worker& worker : state_->workers) {
        placement += worker.task().placement();
    }
    return placement;
}

void store_repeatedly(std::uint64_t& target, std::uint64_t count) {
    volatile std::uint64_t& word = target;
    for (; count > 0; --count) {
        word = count;
    }
}

} // namespace evcheck
