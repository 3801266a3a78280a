// The identity: a socket's controllers read what its own cores count as local, plus what other
// sockets' cores count as remote. A remote event does not say which socket answered, so with
// traffic on several sockets only the machine's totals compare.
#include "experiments/judge/recorded_scene.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/recorded_traffic.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

using Socket = SocketLines::Socket; // nothing: the whole machine
using Sums = std::vector<const CoreSum*>;

class Scene {
public:
    Scene(const RecordedSetting& setting, Socket home)
        : setting_(setting), interval_(setting.interval), recipe_(setting.recipe),
          coverage_(setting.coverage), party_(setting.party), home_(home),
          traffic_(uncore().lines(home)) {}

    void add_attempts(std::vector<RecordedAttempt>& attempts) const {
        const bool local = is_active(Locality::local);
        const bool remote = is_active(Locality::remote);
        const Locality suspect = remote ? Locality::remote : silent_suspect();
        // Without sockets, nothing says which of two silent events should have counted.
        const bool are_both_suspect = !local && !remote && !home_ && !is_active(Locality::any) &&
                                      is_trusted(best(Locality::local)) &&
                                      is_trusted(best(Locality::remote));
        for (const CoreSum& sum : interval_.core) {
            const Locality locality = sum.role.locality;
            if (((local && remote) || are_both_suspect) && locality != Locality::any) {
                if (&sum != best(Locality::remote)) { // the best local sum's attempt includes it
                    attempts.push_back(attempt({&sum, best(opposite(locality))}));
                }
            } else if (locality == Locality::any ||
                       locality == (local ? Locality::local : suspect)) {
                attempts.push_back(attempt({&sum}));
            } else if (!local && best(suspect) == nullptr) {
                attempts.push_back(attempt({&sum}));
                attempts.back().comparison.may_be_low = fmt::format(
                    "the traffic seems to be {}, which were not counted; count those too",
                    quantity_of(suspect));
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
                   (sum.lines.doubt(socket).empty() || sum.events.front()->event->is_filtered);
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

    bool is_trusted(const CoreSum* sum) const {
        return sum != nullptr && sum->role.as_in_recipe && !sum->may_fall_short() &&
               sum->lines.doubt(std::nullopt).empty() && coverage_.doubt_about(*sum).empty();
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

    /// Without a length to go by, sockets that read next to nothing show what background is.
    bool towers_over_other_sockets() const {
        constexpr double least_contrast = 100;
        constexpr double least_traffic = 10 * least_lines;
        const bool has_quiet_socket =
            home_ && std::ranges::any_of(uncore().sockets(), [this](Socket socket) {
                return uncore().lines(socket) < busy_share * traffic_;
            });
        return !setting_.window.is_exact && has_quiet_socket && traffic_ >= least_traffic &&
               traffic_ >= least_contrast * background();
    }

    /// The last sockets' rows can be cut off without a trace, and their cores may read this memory.
    /// Four sockets are taken for a whole machine. Two are, if the work evidently ran in one place.
    bool shows_all_readers(double measured) const {
        constexpr double evident_share = 0.1;
        if (coverage_.is_whole_machine() || coverage_.aggregation() == Aggregation::machine) {
            return true;
        }
        const bool is_spread =
            is_active(Locality::any) || (is_active(Locality::local) && is_active(Locality::remote));
        return coverage_.aggregation() == Aggregation::socket &&
               (coverage_.sockets() % 4 == 0 ||
                (coverage_.sockets() == 2 && measured >= evident_share * traffic_ && !is_spread));
    }

    /// Remote reads that no other socket in the file delivered.
    bool reads_unseen_memory() const {
        const CoreSum* remote = best(Locality::remote);
        return home_ && remote != nullptr &&
               remote->lines.lines(home_) >
                   (uncore().lines(std::nullopt) - traffic_) + significant_share * traffic_;
    }

    /// What a shortfall needs before it refutes anything: that every other reader was counted.
    std::string uncounted_readers(const Sums& sums, double measured) const {
        const CoreRole& role = sums.front()->role;
        const bool has_one_socket = coverage_.is_whole_machine() && coverage_.sockets() == 1;
        if (sums.size() == 1 && role.locality != Locality::any && !has_one_socket &&
            !is_trusted(best(opposite(role.locality)))) {
            return fmt::format("the rest may be {}; count those too",
                               quantity_of(opposite(role.locality)));
        }
        const CoreSum* near =
            role.locality == Locality::remote ? best(Locality::local) : sums.front();
        if (near != nullptr && near->role.misses_clusters) {
            return fmt::format("with sub-NUMA clustering the rest may come from the socket's other "
                               "clusters; count {} as the local reads",
                               join(recipe_.other_cluster.specs, " and "));
        }
        if (reads_unseen_memory()) {
            return "this socket's remote reads exceed what the other sockets delivered, so it has "
                   "sub-NUMA clusters or rows are missing; record without --per-socket";
        }
        return shows_all_readers(measured)
                   ? ""
                   : "the rows of the last CPUs or sockets may have been cut off the file, and "
                     "they may hold the rest; record without -A or --per-..., or add "
                     "--whole-machine";
    }

    std::string why_short(const Sums& sums, double measured) const {
        if (std::ranges::any_of(sums, &CoreSum::may_fall_short)) {
            return "these core events leave out some requests or snoop results, so they may count "
                   "less; count those that 'evcheck run --plan' shows";
        }
        const std::size_t sockets = home_ ? 1 : coverage_.sockets();
        if (!setting_.window.exceeds_background(traffic_ - measured, sockets) &&
            !towers_over_other_sockets()) {
            return setting_.window.is_exact
                       ? "at so low a rate the gap may be background traffic; record a workload "
                         "that reads several GB/s"
                       : "the gap may be background traffic, as the rate is low or unknown; count "
                         "duration_time too, under a workload that reads several GB/s";
        }
        // Where the recipe already contradicts the table, silence needs no further witness.
        const bool is_refuted_already = sums.size() == 1 && sums.front()->role.is_contrary &&
                                        measured < significant_share * traffic_;
        return is_refuted_already ? "" : uncounted_readers(sums, measured);
    }

    /// An excess needs that all the memory that these cores can read was counted.
    std::string why_high(const Sums& sums, double measured) const {
        if (std::ranges::any_of(sums, [](const CoreSum* sum) { return sum->role.is_wider; })) {
            return "the core event also counts reads that DRAM did not serve; count those that "
                   "'evcheck run --plan' shows";
        }
        const bool local_exceeds = std::ranges::any_of(sums, [&](const CoreSum* sum) {
            return sum->role.locality == Locality::local &&
                   lines(*sum) > traffic_ * (1 + 2 * recipe_.tolerance);
        });
        const bool shows_all_memory =
            coverage_.is_whole_machine() || coverage_.aggregation() == Aggregation::machine ||
            (coverage_.sockets() > 0 && (coverage_.sockets() % 4 == 0 || local_exceeds));
        return first_objection(
            {coverage_.is_whole_machine() ? "" : missing_boxes(uncore(), home_, measured, &recipe_),
             shows_all_memory ? ""
                              : "the last sockets' rows may have been cut off the file, and their "
                                "memory may have delivered the rest; record without -A or "
                                "--per-..., or add --whole-machine"});
    }

    /// What a disagreement in either direction needs.
    std::string unshown_reach(const Sums& sums) const {
        // -C lists of one or two CPUs for each socket are common; no server has so few.
        if (!coverage_.shows_all_cpus(sums.front()->role.is_contrary ? 2 : 4)) {
            return std::string(cpus_not_shown);
        }
        const RecordedRow& box = uncore().rows(uncore().sockets().front()).front();
        const bool differ = std::ranges::any_of(
            sums, [&](const CoreSum* sum) { return ran_apart(*sum->events.front(), box); });
        return differ ? "the running times show that the events did not count for the same time; "
                        "record a longer run"
                      : "";
    }

    Check check_of(const Sums& sums) const {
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

    RecordedAttempt attempt(const Sums& sums) const {
        RecordedAttempt result{check_of(sums)};
        TrafficComparison& comparison = result.comparison;
        double measured = 0;
        comparison.doubt = uncore().doubt(home_);
        for (const CoreSum* sum : sums) {
            measured += lines(*sum);
            for (const Socket socket : readers(*sum)) {
                comparison.doubt = first_objection({comparison.doubt, sum->lines.doubt(socket)});
            }
        }
        for (const CoreSum* sum : sums) {
            comparison.doubt =
                first_objection({comparison.doubt, setting_.doubt, coverage_.doubt_about(*sum)});
        }
        comparison.samples = {{measured, traffic_}};
        comparison.slack = background();
        const std::string reach = unshown_reach(sums);
        comparison.may_be_low = first_objection({why_short(sums, measured), reach});
        comparison.may_be_high = first_objection({why_high(sums, measured), reach});
        const SocketLines& other =
            party_ == Party::controllers ? interval_.home_agents : interval_.controllers;
        if (!other.empty() && other.doubt(home_).empty()) {
            comparison.second_reference = other.lines(home_);
        }
        const double most = std::max(measured, traffic_);
        result.is_joint = sums.size() > 1 && is_trusted(sums[0]) == is_trusted(sums[1]);
        result.seconds = setting_.window.seconds;
        result.is_quiet = comparison.doubt.empty() &&
                          (most < least_lines ||
                           !(setting_.window.is_loaded(most) || towers_over_other_sockets()));
        if (result.is_quiet) {
            comparison.doubt = setting_.window.too_little_traffic();
        }
        return result;
    }

    const RecordedSetting& setting_;
    const Interval& interval_;
    const Recipe& recipe_;
    const RecordedCoverage& coverage_;
    Party party_;
    Socket home_;
    double traffic_;
};

} // namespace

std::vector<RecordedAttempt> attempts_on(const RecordedSetting& setting, Socket home) {
    std::vector<RecordedAttempt> attempts;
    Scene(setting, home).add_attempts(attempts);
    return attempts;
}

std::string first_objection(std::initializer_list<std::string> objections) {
    const auto* found = std::ranges::find_if_not(objections, &std::string::empty);
    return found == objections.end() ? "" : *found;
}

} // namespace evcheck
