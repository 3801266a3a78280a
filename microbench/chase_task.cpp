// The pointer chase.
#include "microbench/assembly.hpp"

#include <random>
#include <utility>

namespace evcheck {
namespace {

using assembly::Link;
using assembly::links_per_iteration;

std::uint64_t link_count(const TaskSetup& setup) {
    return setup.bytes / least_chase_bytes() * links_per_iteration;
}

class ChaseTask final : public Task {
public:
    explicit ChaseTask(const TaskSetup& setup)
        : count_(link_count(setup)),
          buffer_(count_ * sizeof(Link), setup.node, PageSize::huge_if_possible),
          links_(reinterpret_cast<Link*>(buffer_.data())) {
        for (std::uint64_t i = 0; i < count_; ++i) {
            links_[i].next = &links_[i];
            sum_of_addresses_ += reinterpret_cast<std::uintptr_t>(&links_[i]);
        }
        // Sattolo's shuffle, which always gives one cycle through all the links.
        std::mt19937_64 random(count_);
        for (std::uint64_t i = count_ - 1; i > 0; --i) {
            std::swap(links_[i].next, links_[random() % i].next);
        }
    }

    void run(std::uint64_t passes) override {
        sum_of_visited_ = code_.chase(count_ / links_per_iteration * passes, links_);
    }

    bool result_is_correct(std::uint64_t passes) const override {
        return sum_of_visited_ == sum_of_addresses_ * passes;
    }

    PagePlacement placement() const override { return buffer_.placement(); }

private:
    const assembly::Routines& code_ = assembly::routines();
    std::uint64_t count_;
    Buffer buffer_;
    Link* links_;
    std::uint64_t sum_of_addresses_ = 0;
    std::uint64_t sum_of_visited_ = 0;
};

} // namespace

std::unique_ptr<Task> make_chase_task(const TaskSetup& setup) {
    return std::make_unique<ChaseTask>(setup);
}

KernelCost chase_pass_cost(const TaskSetup& setup) {
    const std::uint64_t links = link_count(setup);
    const std::uint64_t iterations = links / links_per_iteration;
    return {.bytes = links * cache_line_bytes,
            .least_lines_read = links,
            .most_lines_read = 2 * links,
            .instructions = 2 * links + 2 * iterations,
            .branches = iterations,
            .loads = links};
}

std::uint64_t least_chase_bytes() {
    return links_per_iteration * sizeof(Link);
}

} // namespace evcheck
