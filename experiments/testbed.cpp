#include "experiments/testbed.hpp"

#include "microbench/pinning.hpp"
#include "microbench/workload.hpp"

#include <sched.h>

#include <chrono>
#include <thread>

namespace evcheck {
namespace {

template <typename Action>
double seconds_of(Action action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool is_on(unsigned cpu) {
    return ::sched_getcpu() == static_cast<int>(cpu);
}

/// A plan means the same instructions on every CPU of an architecture.
KernelSetup kernel_setup(const JobSetup& job) {
    return {job.kernel, job.bytes, {job.cpu}, job.node, base_instruction_set};
}

class KernelJob final : public Job {
public:
    explicit KernelJob(const JobSetup& setup) : setup_(setup), workload_(kernel_setup(setup)) {}

    double run() override { return workload_.run(setup_.passes); }
    Inspection inspect() const override {
        return {setup_.bytes == 0 ? std::nullopt : workload_.placement().share_on(setup_.node),
                is_on(setup_.cpu), workload_.result_is_correct()};
    }

private:
    JobSetup setup_;
    Workload workload_;
};

class TouchJob final : public Job {
public:
    explicit TouchJob(const JobSetup& setup) : setup_(setup), pin_(setup.cpu) {}

    void rewind() override { buffer_.emplace(setup_.bytes, setup_.node, PageSize::small); }
    double run() override {
        return seconds_of([this] { buffer_->touch_pages(); });
    }
    Inspection inspect() const override { return {std::nullopt, is_on(setup_.cpu)}; }

private:
    JobSetup setup_;
    ThreadPin pin_;
    std::optional<Buffer> buffer_;
};

class StoreJob final : public Job {
public:
    StoreJob(const JobSetup& setup, std::uint64_t& word)
        : setup_(setup), pin_(setup.cpu), word_(word) {}

    double run() override {
        return seconds_of([this] { store_repeatedly(word_, setup_.passes); });
    }
    Inspection inspect() const override { return {std::nullopt, is_on(setup_.cpu)}; }

private:
    JobSetup setup_;
    ThreadPin pin_;
    std::uint64_t& word_;
};

} // namespace

std::string_view name_of(const JobSetup& job) {
    if (job.kind == JobKind::kernel) {
        return to_string(job.kernel);
    }
    return job.kind == JobKind::touch_pages ? "touch-pages" : "watched-stores";
}

KernelCost cost_of(const JobSetup& job) {
    if (job.kind == JobKind::kernel) {
        return cost_of(kernel_setup(job), job.passes);
    }
    const std::uint64_t stores =
        job.kind == JobKind::touch_pages ? job.bytes / system_page_bytes() : job.passes;
    return {.bytes = stores * sizeof(std::uint64_t), .stores = stores};
}

std::unique_ptr<Job> ThisMachine::prepare(const JobSetup& setup) {
    if (setup.kind == JobKind::kernel) {
        return std::make_unique<KernelJob>(setup);
    }
    if (setup.kind == JobKind::touch_pages) {
        return std::make_unique<TouchJob>(setup);
    }
    return std::make_unique<StoreJob>(setup, watched_word_);
}

double ThisMachine::idle(double seconds) {
    return seconds_of(
        [seconds] { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); });
}

std::uint64_t ThisMachine::watched_address() const {
    return reinterpret_cast<std::uintptr_t>(&watched_word_);
}

} // namespace evcheck
