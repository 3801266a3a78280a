// Whether samples really arrive: an event can open and then stay silent.
#pragma once

#include "experiments/counters.hpp"

namespace evcheck::doctor {

struct SamplingTrial {
    int open_error = 0;   // the errno of perf_event_open
    int buffer_error = 0; // the errno of mapping the ring buffer
    std::uint64_t samples = 0;
};

/// Opens the event, and keeps the thread busy until samples have arrived or a tenth
/// of a second of CPU time has passed.
SamplingTrial try_sampling(const CounterRequest& request);

} // namespace evcheck::doctor
