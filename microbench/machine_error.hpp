#pragma once

#include <stdexcept>

namespace evcheck {

/// This machine cannot do what was asked: a forbidden CPU, too little memory, a missing
/// instruction set. The message says why.
class MachineError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace evcheck
