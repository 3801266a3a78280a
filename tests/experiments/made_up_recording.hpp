// perf stat's output for a made-up Broadwell-EP. No figure here is a measurement.
#pragma once

#include <string>
#include <vector>

namespace evcheck::test {

enum class Summing { machine, socket, die, core, node, cpu };
enum class Layout { text, csv, json };

/// Who reads whose memory.
enum class Placement {
    local,       // socket 0 its own
    remote,      // the last socket that of socket 0
    all_local,   // each its own
    interleaved, // each that of all
    first_touch, // each that of socket 0
};

struct MadeUpRecording {
    unsigned sockets = 2;
    Summing summing = Summing::machine;
    Layout layout = Layout::text;
    Placement placement = Placement::local;
    unsigned intervals = 0;
    bool each_box = false;
    double core_factor = 1; // what the core events count, over what they should

    /// The layouts are those of Linux 6.12's tools/perf/util/stat-display.c.
    std::vector<std::string> lines() const;
};

} // namespace evcheck::test
