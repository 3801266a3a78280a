#include "eventdb/support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace evcheck {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work,
                    std::size_t most_threads) {
    std::vector<std::exception_ptr> errors(count);
    std::atomic<std::size_t> next = 0;
    const auto take_turns = [&] {
        for (std::size_t i = next++; i < count; i = next++) {
            try {
                work(i);
            } catch (...) {
                errors[i] = std::current_exception();
                next = count;
            }
        }
    };
    const std::size_t threads =
        count < 2
            ? count
            : std::min({count, most_threads, std::size_t{std::thread::hardware_concurrency()}});
    std::vector<std::future<void>> helpers;
    for (std::size_t i = 1; i < threads; ++i) {
        helpers.push_back(std::async(take_turns));
    }
    take_turns();
    std::ranges::for_each(helpers, &std::future<void>::get);
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

} // namespace evcheck
