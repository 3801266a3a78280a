#pragma once

#include <unistd.h>

#include <utility>

namespace evcheck {

/// Owns a file descriptor. A negative one, as a failed open returns it, owns nothing.
class Descriptor {
public:
    explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
    Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~Descriptor() {
        if (is_open()) {
            ::close(descriptor_);
        }
    }

    int get() const { return descriptor_; }
    bool is_open() const { return descriptor_ >= 0; }

private:
    int descriptor_;
};

} // namespace evcheck
