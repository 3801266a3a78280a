#include "experiments/check.hpp"

#include "eventdb/table.hpp"
#include "experiments/result.hpp"

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

using namespace std::string_view_literals;

// In the order of the enumerations.
constexpr std::array experiment_names{
    "page-faults"sv, "breakpoint"sv,  "placement"sv,      "socket-counting"sv,  "offcore-uncore"sv,
    "bit-sweep"sv,   "core-events"sv, "event-response"sv, "expected-traffic"sv, "disputed"sv};
constexpr std::array verdict_names{"pass"sv, "fail"sv, "inconclusive"sv, "skipped"sv};
constexpr std::array party_names{"core"sv, "controllers"sv, "home-agents"sv, "workload"sv};
constexpr std::array state_names{"counted"sv, "multiplexed"sv, "not counted"sv, "not supported"sv};

template <typename Enum, typename Names>
std::optional<Enum> find_name(const Names& names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        return std::nullopt;
    }
    return static_cast<Enum>(found - names.begin());
}

} // namespace

std::string_view to_string(Experiment experiment) {
    return experiment_names.at(static_cast<std::size_t>(experiment));
}

std::optional<Experiment> parse_experiment(std::string_view name) {
    return find_name<Experiment>(experiment_names, name);
}

bool tests_hardware_event(Experiment experiment) {
    return experiment >= Experiment::offcore_uncore;
}

std::string_view to_string(Verdict verdict) {
    return verdict_names.at(static_cast<std::size_t>(verdict));
}

std::optional<Verdict> parse_verdict(std::string_view name) {
    return find_name<Verdict>(verdict_names, name);
}

std::string_view to_string(Party party) {
    return party_names.at(static_cast<std::size_t>(party));
}

std::optional<Party> parse_party(std::string_view name) {
    return find_name<Party>(party_names, name);
}

std::string_view to_string(CountState state) {
    return state_names.at(static_cast<std::size_t>(state));
}

std::optional<CountState> parse_count_state(std::string_view name) {
    return find_name<CountState>(state_names, name);
}

Claim claim_of(const Event& entry) {
    return {std::string(to_string(entry.source())),
            entry.table->name,
            entry.table->version,
            entry.name,
            entry.raw,
            entry.location()};
}

std::vector<std::string> Check::sources() const {
    std::vector<std::string> names;
    for (const Claim& claim : claims) {
        if (std::ranges::find(names, claim.source) == names.end()) {
            names.push_back(claim.source);
        }
    }
    return names;
}

} // namespace evcheck
