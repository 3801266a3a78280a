#include "validator/commands/counter_fit.hpp"

#include "eventdb/support/text.hpp"
#include "validator/code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace evcheck::commands {
namespace {

constexpr unsigned counter_slots = 64;
using Owners = std::array<std::optional<std::size_t>, counter_slots>;

/// Gives the demand one more counter, moving others along an augmenting path if it must.
bool place(const std::vector<Demand>& demands, std::size_t demand, Owners& owners,
           std::uint64_t& visited) {
    for (unsigned counter = 0; counter < counter_slots; ++counter) {
        const std::uint64_t bit = std::uint64_t{1} << counter;
        if ((demands[demand].counters & bit & ~visited) == 0) {
            continue;
        }
        visited |= bit;
        if (!owners[counter] || place(demands, *owners[counter], owners, visited)) {
            owners[counter] = demand;
            return true;
        }
    }
    return false;
}

std::optional<Shortage> counter_shortage(const std::vector<Demand>& demands) {
    Owners owners;
    for (std::size_t demand = 0; demand < demands.size(); ++demand) {
        for (unsigned taken = 0; taken < demands[demand].needed; ++taken) {
            std::uint64_t visited = 0;
            if (place(demands, demand, owners, visited)) {
                continue;
            }
            // A failed search has visited a set of counters that too many demands are confined to.
            Shortage shortage{.counters = visited};
            for (std::size_t other = 0; other < demands.size(); ++other) {
                if (demands[other].needed != 0 && (demands[other].counters & ~visited) == 0) {
                    shortage.demands.push_back(other);
                }
            }
            return shortage;
        }
    }
    return std::nullopt;
}

std::optional<Shortage> register_shortage(const std::vector<Demand>& demands) {
    std::map<std::string, std::set<std::uint64_t>> values;
    for (const Demand& demand : demands) {
        if (!demand.shared) {
            continue;
        }
        std::set<std::uint64_t>& wanted = values[demand.shared->register_name];
        wanted.insert(demand.shared->value);
        if (wanted.size() > demand.shared->registers) {
            Shortage shortage{.shared = demand.shared};
            for (std::size_t other = 0; other < demands.size(); ++other) {
                if (demands[other].shared &&
                    demands[other].shared->register_name == demand.shared->register_name) {
                    shortage.demands.push_back(other);
                }
            }
            return shortage;
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<Shortage> find_shortage(const std::vector<Demand>& demands) {
    auto shortage = register_shortage(demands);
    return shortage ? shortage : counter_shortage(demands);
}

std::string describe_counters(std::uint64_t mask) {
    if (mask != 0 && mask >> first_metric_counter << first_metric_counter == mask) {
        return "one field of the PERF_METRICS register";
    }
    std::vector<std::string> parts;
    for (const unsigned first : {0U, first_fixed_counter}) {
        const std::vector<unsigned> numbers = bits_of(mask >> first & 0xffffffff);
        if (!numbers.empty()) {
            parts.push_back(fmt::format("{}counter{} {}", first == 0 ? "" : "fixed ",
                                        numbers.size() == 1 ? "" : "s",
                                        format_number_list(numbers)));
        }
    }
    return join(parts, " or ");
}

} // namespace evcheck::commands
