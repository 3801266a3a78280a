// The CPUs of a machine, from its /sys or from a copy with as little as devices/system/cpu/online.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace evcheck {

struct SysfsCpu {
    unsigned id = 0;
    std::string folder;
    std::optional<unsigned> socket;
    unsigned die = 0;  // within its socket
    unsigned core = 0; // within its die
};

/// Nothing if the file is missing. Throws FileError if it holds no list such as "0-3,8".
std::optional<std::vector<unsigned>> read_kernel_list(const std::string& path);

/// Empty if `sysfs` does not say. Throws FileError.
std::vector<SysfsCpu> read_online_cpus(const std::string& sysfs);

} // namespace evcheck
