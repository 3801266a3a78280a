// For an architecture that has no loops. A compiler's would have no known cost.
#include "microbench/assembly.hpp"
#include "microbench/machine_error.hpp"

namespace evcheck::assembly {

const Routines& routines() {
    throw MachineError("the benchmarks are written in assembly, for x86-64 and arm64 only");
}

} // namespace evcheck::assembly
