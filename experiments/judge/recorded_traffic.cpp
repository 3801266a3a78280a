// The identity: a socket's controllers read what its own cores count as local, plus what other
// sockets' cores count as remote. A remote event does not say which socket answered, so with
// traffic on several sockets only the machine's totals compare.
#include "experiments/judge/recorded_traffic.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

using Socket = SocketLines::Socket; // nothing: the whole machine

/// Of the busiest socket's traffic; a socket with less shows only background.
constexpr double busy_share = 0.05;
/// Of the traffic in question; a core count below it is not part of the workload.
constexpr double significant_share = 0.01;
/// Idle servers read a few hundred MB/s, much of it for devices, which no core counts.
constexpr double least_lines_per_second = 4e6;

struct Attempt {
    Check check;
    TrafficComparison comparison;
    bool is_quiet = false;
};

/// One interval's traffic on one home socket.
class Scene {
public:
    Scene(const Interval& interval, const Recipe& recipe, Party party, Socket home)
        : interval_(interval), recipe_(recipe), party_(party), home_(home),
          traffic_(uncore().lines(home)) {}

    void add_attempts(std::vector<Attempt>& attempts) const {
        const bool local = is_active(Locality::local);
        const bool remote = is_active(Locality::remote);
        const Locality suspect = remote ? Locality::remote : silent_suspect();
        for (const CoreSum& sum : interval_.core) {
            const Locality locality = sum.role.locality;
            if (local && remote && locality != Locality::any) {
                if (&sum != best(Locality::remote)) { // the best local sum's attempt includes it
                    attempts.push_back(attempt({&sum, best(opposite(locality))}));
                }
            } else if (locality == Locality::any ||
                       locality == (local ? Locality::local : suspect)) {
                attempts.push_back(attempt({&sum}));
            } else if (!local && best(suspect) == nullptr) {
                attempts.push_back(attempt({&sum}));
                attempts.back().comparison.may_be_low = fmt::format(
                    "the traffic seems to be {}, which were not counted", quantity_of(suspect));
            }
        }
    }

private:
    static Locality opposite(Locality locality) {
        return locality == Locality::local ? Locality::remote : Locality::local;
    }

    const SocketLines& uncore() const {
        return party_ == Party::controllers ? interval_.controllers : interval_.home_agents;
    }

    /// The sockets whose rows of this sum stand for reads from the home socket's memory.
    std::vector<Socket> readers(const CoreSum& sum) const {
        if (!home_ || sum.role.locality == Locality::local) {
            return {home_};
        }
        std::vector<Socket> sockets = sum.lines.sockets();
        if (sum.role.locality == Locality::remote) {
            std::erase(sockets, home_);
        }
        std::vector<Socket> working = sockets;
        std::erase_if(working, [&](Socket socket) {
            return sum.lines.lines(socket) < significant_share * traffic_ &&
                   sum.lines.doubt(socket).empty();
        });
        return working.empty() ? sockets : working;
    }

    double lines(const CoreSum& sum) const {
        double total = 0;
        for (const Socket socket : readers(sum)) {
            total += sum.lines.lines(socket);
        }
        return total;
    }

    static bool is_trusted(const CoreSum* sum) {
        return sum != nullptr && sum->role.as_in_recipe && !sum->may_fall_short() &&
               sum->lines.doubt(std::nullopt).empty();
    }

    const CoreSum* best(Locality locality) const {
        const CoreSum* found = nullptr;
        for (const CoreSum& sum : interval_.core) {
            if (sum.role.locality == locality &&
                (found == nullptr || std::pair(is_trusted(&sum), lines(sum)) >
                                         std::pair(is_trusted(found), lines(*found)))) {
                found = &sum;
            }
        }
        return found;
    }

    bool is_active(Locality locality) const {
        return std::ranges::any_of(interval_.core, [&](const CoreSum& sum) {
            return sum.role.locality == locality && lines(sum) > significant_share * traffic_;
        });
    }

    /// Which kind of event should have counted, when none did.
    Locality silent_suspect() const {
        const CoreSum* local = best(Locality::local);
        const CoreSum* remote = best(Locality::remote);
        if (local != nullptr && remote != nullptr && is_trusted(local) != is_trusted(remote)) {
            return is_trusted(local) ? Locality::remote : Locality::local;
        }
        if (!home_) {
            return local != nullptr ? Locality::local : Locality::remote;
        }
        // A working core also touches a little memory elsewhere, which gives its socket away.
        std::map<Socket, double> activity;
        for (const CoreSum& sum : interval_.core) {
            for (const Socket socket : sum.lines.sockets()) {
                activity[socket] += sum.lines.lines(socket);
            }
        }
        const auto busiest = std::ranges::max_element(
            activity, [](const auto& a, const auto& b) { return a.second < b.second; });
        return busiest->second > activity[home_] ? Locality::remote : Locality::local;
    }

    /// The most that a socket without the workload read.
    double background() const {
        double most = 0;
        for (const Socket socket : home_ ? uncore().sockets() : std::vector<Socket>{}) {
            const double lines = uncore().lines(socket);
            most = lines < busy_share * traffic_ ? std::max(most, lines) : most;
        }
        return most;
    }

    std::string why_short(const std::vector<const CoreSum*>& sums) const {
        if (std::ranges::any_of(sums, &CoreSum::may_fall_short)) {
            return "these core events leave out some requests, snoop results, threads or modes, so "
                   "they may count less";
        }
        if (interval_.seconds && traffic_ < least_lines_per_second * *interval_.seconds) {
            return "at so low a rate the gap may be background traffic";
        }
        const std::vector<Socket> sockets = uncore().sockets();
        const bool is_cut_off = std::ranges::any_of(interval_.core, [&](const CoreSum& sum) {
            return sum.lines.is_by_socket() && sum.lines.sockets() != sockets;
        });
        const bool has_gaps = sockets.back() && *sockets.back() + 1 != sockets.size();
        const CoreRole& role = sums.front()->role;
        const bool one_socket = sockets == std::vector<Socket>{0};
        // An encoding that departs from the recipe's needs no further witness against it.
        const bool disputed = !role.as_in_recipe && !role.is_wider;
        if (is_cut_off || (has_gaps && !disputed)) {
            return "the file lacks some sockets' rows, which may hold the rest";
        }
        if (sums.size() == 1 && role.locality != Locality::any && !one_socket && !disputed &&
            !is_trusted(best(opposite(role.locality)))) {
            return fmt::format("the rest may be {}; count those too",
                               quantity_of(opposite(role.locality)));
        }
        return "";
    }

    Check check_of(const std::vector<const CoreSum*>& sums) const {
        Check check{Experiment::offcore_uncore};
        const CoreSum& first = *sums.front();
        std::vector<std::string> events;
        for (const CoreSum* sum : sums) {
            for (const RecordedRow* row : sum->events) {
                events.push_back(row->count->event);
            }
            // Of a trusted and a doubtful encoding, only the second is in question.
            if (sum == &first || !is_trusted(sum) || is_trusted(&first)) {
                check.claims.insert(check.claims.end(), sum->role.claims.begin(),
                                    sum->role.claims.end());
            }
        }
        check.event = join(events, " + ");
        check.quantity = quantity_of(sums.size() == 1 ? first.role.locality : Locality::any);
        check.pmu = first.events.front()->event->pmu;
        check.raw = first.events.front()->event->raw;
        check.node = home_;
        if (const std::vector<Socket> sockets = readers(first);
            sums.size() == 1 && sockets.size() == 1) {
            check.socket = sockets.front();
        }
        check.against = party_;
        check.tolerance = recipe_.tolerance;
        check.experimental = !recipe_.experimental.empty();
        return check;
    }

    Attempt attempt(const std::vector<const CoreSum*>& sums) const {
        Attempt result{check_of(sums)};
        TrafficComparison& comparison = result.comparison;
        double measured = 0;
        comparison.doubt = uncore().doubt(home_);
        for (const CoreSum* sum : sums) {
            measured += lines(*sum);
            for (const Socket socket : readers(*sum)) {
                comparison.doubt =
                    comparison.doubt.empty() ? sum->lines.doubt(socket) : comparison.doubt;
            }
            if (sum->role.is_wider) {
                comparison.may_be_high = "the core event also counts other suppliers than DRAM";
            }
        }
        comparison.samples = {{measured, traffic_}};
        comparison.slack = background();
        comparison.may_be_low = why_short(sums);
        if (comparison.may_be_high.empty()) {
            comparison.may_be_high = missing_boxes(uncore(), home_, measured, &recipe_);
        }
        const SocketLines& other =
            party_ == Party::controllers ? interval_.home_agents : interval_.controllers;
        if (!other.empty() && other.doubt(home_).empty()) {
            comparison.second_reference = other.lines(home_);
        }
        result.is_quiet = comparison.doubt.empty() && std::max(measured, traffic_) < least_lines;
        if (result.is_quiet) {
            comparison.doubt = "that is too little traffic to stand out from the background";
        }
        return result;
    }

    const Interval& interval_;
    const Recipe& recipe_;
    Party party_;
    Socket home_;
    double traffic_;
};

/// The sockets that can each be judged alone, or else the whole machine.
std::vector<Socket> homes_in(const Interval& interval, const SocketLines& uncore) {
    const bool by_socket =
        uncore.is_by_socket() && std::ranges::all_of(interval.core, [](const CoreSum& sum) {
            return sum.lines.is_by_socket();
        });
    std::vector<Socket> busy = uncore.sockets();
    double most = 0;
    for (const Socket socket : busy) {
        most = std::max(most, uncore.lines(socket));
    }
    if (!by_socket || most < least_lines) {
        return {std::nullopt};
    }
    std::erase_if(busy, [&](Socket socket) { return uncore.lines(socket) < busy_share * most; });
    const bool crosses_sockets = std::ranges::any_of(interval.core, [&](const CoreSum& sum) {
        return sum.role.locality != Locality::local &&
               sum.lines.lines(std::nullopt) > significant_share * most;
    });
    return busy.size() > 1 && crosses_sockets ? std::vector<Socket>{std::nullopt} : busy;
}

std::vector<Attempt> merge_intervals(std::vector<Attempt> attempts) {
    std::vector<Attempt> merged;
    std::map<std::string, std::size_t> positions;
    for (Attempt& attempt : attempts) {
        const Check& check = attempt.check;
        const TrafficComparison& more = attempt.comparison;
        const std::string key =
            fmt::format("{} {} {} {} {} {} {} {}", check.event, check.quantity,
                        check.socket.value_or(~0U), check.node.value_or(~0U),
                        to_string(*check.against), more.doubt, more.may_be_low, more.may_be_high);
        const auto [entry, is_new] = positions.try_emplace(key, merged.size());
        if (is_new) {
            merged.push_back(std::move(attempt));
            continue;
        }
        TrafficComparison& all = merged[entry->second].comparison;
        const auto before = static_cast<double>(all.samples.size());
        all.samples.push_back(more.samples.front());
        all.slack = (all.slack * before + more.slack) / (before + 1);
        if (all.second_reference && more.second_reference) {
            all.second_reference =
                (*all.second_reference * before + *more.second_reference) / (before + 1);
        }
    }
    return merged;
}

} // namespace

std::string missing_boxes(const SocketLines& uncore, Socket socket, double wanted,
                          const Recipe* recipe) {
    const double factor =
        uncore.unseen_factor(socket, recipe != nullptr ? recipe->boxes : std::nullopt);
    const double tolerance = recipe != nullptr ? recipe->tolerance : default_tolerance;
    return factor > 1 && wanted <= uncore.lines(socket) * factor * (1 + tolerance)
               ? "the file may lack some of the socket's boxes; name the PMU without a number to "
                 "count all"
               : "";
}

std::vector<Check> compare_core_with_uncore(const std::vector<Interval>& intervals,
                                            const Recipe& recipe) {
    std::vector<Attempt> attempts;
    for (const Interval& interval : intervals) {
        for (const Party party : {Party::controllers, Party::home_agents}) {
            const SocketLines& uncore =
                party == Party::controllers ? interval.controllers : interval.home_agents;
            if (uncore.empty() || interval.core.empty()) {
                continue;
            }
            for (const Socket home : homes_in(interval, uncore)) {
                Scene(interval, recipe, party, home).add_attempts(attempts);
            }
        }
    }
    // The intervals before and after the workload say nothing.
    if (!std::ranges::all_of(attempts, &Attempt::is_quiet)) {
        std::erase_if(attempts, [](const Attempt& attempt) { return attempt.is_quiet; });
    }
    std::vector<Check> checks;
    for (Attempt& attempt : merge_intervals(std::move(attempts))) {
        decide(attempt.check, attempt.comparison);
        const std::uint64_t suppliers = attempt.check.raw->config1 & recipe.supplier_bits;
        if (suppliers != 0 && !contains(attempt.check.event, " + ")) {
            attempt.check.reason.insert(0, fmt::format("offcore {} ", bit_list(suppliers)));
        }
        checks.push_back(std::move(attempt.check));
    }
    return checks;
}

} // namespace evcheck
