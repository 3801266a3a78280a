// What is known of the machine on which a command will run, beyond its CPU and its PMUs.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>

namespace evcheck::commands {

/// Where an uncore PMU lives.
struct Die {
    unsigned socket = 0;
    unsigned die = 0;

    auto operator<=>(const Die&) const = default;
};

/// An empty member is unknown.
struct MachineState {
    std::map<unsigned, Die> online_cpus;
    std::optional<bool> smt;
    std::optional<bool> nmi_watchdog;
};

/// From a sysfs root, which says nothing of the watchdog.
MachineState read_machine_state(const std::string& sysfs);

} // namespace evcheck::commands
