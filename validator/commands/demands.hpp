// The counters and registers that a command's events ask of each PMU.
#pragma once

#include "validator/commands/counter_fit.hpp"
#include "validator/commands/review.hpp"

namespace evcheck::commands {

/// The assumptions under which events are placed.
struct Supply {
    bool smt = true;
    bool watchdog = false;
    bool by_tables = false; // obey the vendor's counter lists too, not only the kernel's
};

struct Misfit {
    std::string pmu;
    Shortage shortage;
    Events events; // those that compete
    bool with_watchdog = false;
    enum class Cause {
        shortage,
        order,  // they would fit, but not as the kernel places them
        halved, // by the kernel's workaround for an erratum of SMT
    };
    Cause cause = Cause::shortage;
};

/// Nothing if all can count at once. Events on PMUs with unknown counters are taken to fit.
std::optional<Misfit> find_misfit(const Review& review, const Events& events, const Supply& supply);

/// A top-down share that the CPU derives from the slots counter, without a counter of its own.
bool is_topdown_metric(const Unit& unit, std::uint64_t config);

} // namespace evcheck::commands
