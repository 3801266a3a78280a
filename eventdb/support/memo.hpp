#pragma once

#include <map>
#include <mutex>

namespace evcheck {

/// Computes each value once. Thread-safe; references stay valid.
template <typename Key, typename Value>
class Memo {
public:
    template <typename Compute>
    const Value& get(const Key& key, Compute compute) {
        const std::lock_guard lock(mutex_);
        const auto found = values_.find(key);
        return found != values_.end() ? found->second
                                      : values_.emplace(key, compute()).first->second;
    }

private:
    std::mutex mutex_;
    std::map<Key, Value> values_;
};

} // namespace evcheck
