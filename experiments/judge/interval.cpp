#include "experiments/judge/interval.hpp"

#include "experiments/import/perf_row.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

/// Far more than a core can count at once. The work of comparing them grows with the square.
constexpr std::size_t most_core_events = 32;

/// Without the single boxes' rows where perf also printed their sum.
std::vector<const RecordedRow*> addable(const std::vector<RecordedRow>& rows) {
    std::set<std::pair<std::string_view, unsigned>> merged;
    for (const RecordedRow& row : rows) {
        if (!row.event->box) {
            merged.emplace(row.count->scope, row.event->part);
        }
    }
    std::vector<const RecordedRow*> kept;
    for (const RecordedRow& row : rows) {
        if (!row.event->box || !merged.contains({row.count->scope, row.event->part})) {
            kept.push_back(&row);
        }
    }
    return kept;
}

std::string doubt_about(const RecordedRow& row) {
    const Count& count = *row.count;
    if (!count.value) {
        return fmt::format("{} was {}", count.event, to_string(count.state));
    }
    if (count.state == CountState::multiplexed) {
        return fmt::format("{} was multiplexed, so its value is an estimate; count fewer events at "
                           "once",
                           count.event);
    }
    if (row.event->is_filtered) {
        return fmt::format(
            "{} is limited to some privilege levels, or to guests or the host, while "
            "the memory controllers count all; record it as root, without modifiers",
            count.event);
    }
    if (!count.cgroup.empty()) {
        return fmt::format("{} was counted for the cgroup '{}' only; record without -G",
                           count.event, count.cgroup);
    }
    if (row.event->is_per_core && is_cpu_scope(count.scope)) {
        return "with percore=1 a core's count may stand in the row of each of its threads; record "
               "without it";
    }
    if (row.is_contested) {
        return fmt::format("{} has several rows that disagree, which may be of several boxes, runs "
                           "or machines; keep each run in a file of its own",
                           count.event);
    }
    if (row.is_impossible) {
        return fmt::format("{} has an impossible rate", count.event);
    }
    return lines_of(count)
               ? ""
               : fmt::format("{} is neither a whole number of cache lines nor in a unit of bytes",
                             count.event);
}

std::string doubt_about(const std::vector<RecordedRow>& rows) {
    std::set<unsigned> parts;
    double added = 0;
    for (const RecordedRow* row : addable(rows)) {
        if (std::string doubt = doubt_about(*row); !doubt.empty()) {
            return doubt;
        }
        parts.insert(row->event->part);
        added += lines_of(*row->count).value_or(0);
    }
    if (parts.size() < rows.front().event->parts) {
        return "only one of each controller's sub-channels was counted; count both";
    }
    double of_boxes = 0;
    for (const RecordedRow& row : rows) {
        of_boxes += row.event->box ? lines_of(*row.count).value_or(0) : 0;
    }
    return of_boxes > added * 1.02
               ? "a row without a box's number holds less than the numbered rows, so it is not "
                 "their sum; count the boxes in one way only"
               : "";
}

bool can_join(const CoreSum& sum, const RecordedRow& row, const CoreRole& role,
              std::uint64_t supplier_bits) {
    const RecordedRow& first = *sum.events.front();
    const bool overlaps = (sum.role.requests & role.requests) != 0;
    if (sum.role.locality != role.locality || overlaps ||
        first.count->cgroup != row.count->cgroup) {
        return false;
    }
    return role.is_addend ||
           (role.requests != 0 &&
            ((first.event->raw->config1 ^ row.event->raw->config1) & supplier_bits) == 0);
}

/// Events with the same supplier bits and different requests are added.
void add_core_sums(const std::vector<const RecordedRow*>& rows, const DramEvents& dram,
                   Interval& interval) {
    std::vector<std::vector<const RecordedRow*>> by_event;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
    for (const RecordedRow* row : rows) {
        const auto [entry, is_new] =
            positions.try_emplace({row->event->identity, row->count->cgroup}, by_event.size());
        (is_new ? by_event.emplace_back() : by_event[entry->second]).push_back(row);
    }
    interval.has_too_many_events = by_event.size() > most_core_events;
    by_event.resize(std::min(by_event.size(), most_core_events));
    std::ranges::stable_partition(
        by_event, [](const auto& event) { return !event.front()->event->roles.front().is_addend; });

    std::vector<CoreSum>& sums = interval.core;
    for (const std::vector<const RecordedRow*>& event : by_event) {
        const RecordedRow& first = *event.front();
        const auto extend = [&](CoreSum& sum, const CoreRole& role) {
            sum.events.push_back(&first);
            sum.role.requests |= role.requests;
            sum.role.is_narrower = sum.role.is_narrower || role.is_narrower;
            sum.is_partial_scope =
                !first.count->cgroup.empty() || is_thread_scope(first.count->scope);
            for (const RecordedRow* row : event) {
                sum.lines.add(*row);
            }
        };
        for (const CoreRole& role : first.event->roles) {
            bool joined = false;
            for (CoreSum& sum : sums) {
                if (can_join(sum, first, role, dram.recipe().supplier_bits)) {
                    extend(sum, role);
                    joined = true;
                }
            }
            if (!joined && !role.is_addend) {
                extend(sums.emplace_back(CoreSum{role}), role);
            }
        }
    }
    for (CoreSum& sum : sums) {
        sum.lacks_requests = (dram.recipe().read_bits & ~sum.role.requests) != 0 ||
                             sum.events.size() < dram.terms(sum.role.locality).size();
    }
}

Interval interval_of(const std::vector<const RecordedRow*>& rows, const DramEvents* dram) {
    // Ice Lake's free-running counters see the same reads as its programmable ones.
    std::string controller_pmu;
    for (const RecordedRow* row : rows) {
        const std::string& pmu = row->event->pmu;
        if (row->event->traffic == Traffic::reads &&
            (controller_pmu.empty() || pmu < controller_pmu)) {
            controller_pmu = pmu;
        }
    }
    Interval interval;
    interval.seconds = rows.front()->seconds;
    // No cgroup's count decides anything, so one stands for all.
    std::string_view cgroup;
    std::vector<const RecordedRow*> core;
    for (const RecordedRow* row : rows) {
        if (is_placeholder(*row)) {
            continue;
        }
        if (row->event->traffic == Traffic::reads && row->event->pmu == controller_pmu) {
            interval.controllers.add(*row);
        } else if (row->event->traffic == Traffic::home_agent_reads) {
            interval.home_agents.add(*row);
        } else if (!row->event->roles.empty()) {
            const std::string& own = row->count->cgroup;
            cgroup = cgroup.empty() ? own : cgroup;
            if (own.empty() || own == cgroup) {
                core.push_back(row);
            }
        }
    }
    if (dram != nullptr) {
        add_core_sums(core, *dram, interval);
    }
    return interval;
}

} // namespace

void SocketLines::add(const RecordedRow& row) {
    // No machine has more; rows that claim to are compared as those of no socket.
    constexpr unsigned most_sockets = 64;
    const Socket socket = socket_of_scope(row.count->scope);
    Rows& own = sockets_[socket < most_sockets ? socket : std::nullopt];
    own.rows.push_back(row);
    own.lines.reset();
    own.doubt.reset();
    ++row_count_;
}

std::vector<const SocketLines::Rows*> SocketLines::chosen(Socket socket) const {
    std::vector<const Rows*> found;
    for (const auto& [own, rows] : sockets_) {
        if (!socket || own == socket) {
            found.push_back(&rows);
        }
    }
    return found;
}

std::vector<SocketLines::Socket> SocketLines::sockets() const {
    std::vector<Socket> all;
    all.reserve(sockets_.size());
    for (const auto& [socket, rows] : sockets_) {
        all.push_back(socket);
    }
    return all;
}

double SocketLines::lines(Socket socket) const {
    double sum = 0;
    for (const Rows* own : chosen(socket)) {
        if (!own->lines) {
            double lines = 0;
            for (const RecordedRow* row : addable(own->rows)) {
                lines += lines_of(*row->count).value_or(0);
            }
            own->lines = lines;
        }
        sum += *own->lines;
    }
    return sum;
}

std::string SocketLines::doubt(Socket socket) const {
    if (socket && !sockets_.contains(socket)) {
        return fmt::format("{} has no row for socket {}; record with -a --per-socket",
                           sockets_.begin()->second.rows.front().event->name, *socket);
    }
    for (const Rows* own : chosen(socket)) {
        if (!own->doubt) {
            own->doubt = doubt_about(own->rows);
        }
        if (!own->doubt->empty()) {
            return *own->doubt;
        }
    }
    return "";
}

double SocketLines::unseen_factor(Socket socket, std::optional<unsigned> most_boxes) const {
    constexpr unsigned most_on_any_cpu = 16;
    double factor = 1;
    for (const Rows* own : chosen(socket)) {
        std::set<unsigned> boxes;
        bool merged = false;
        for (const RecordedRow& row : own->rows) {
            boxes.insert(row.event->box.value_or(0));
            // Old versions of perf print each box's row under the same name.
            merged = merged || (!row.event->box && !row.has_duplicate);
        }
        const unsigned of_kind = own->rows.front().event->most_boxes;
        const unsigned most = std::min(most_boxes.value_or(most_on_any_cpu),
                                       of_kind != 0 ? of_kind : most_on_any_cpu);
        factor = merged ? factor : std::max(factor, most / static_cast<double>(boxes.size()));
    }
    return factor;
}

std::vector<Interval> intervals_of(const std::vector<RecordedRow>& rows, const DramEvents* dram) {
    std::map<std::optional<double>, std::vector<const RecordedRow*>> by_time;
    for (const RecordedRow& row : rows) {
        by_time[row.count->time].push_back(&row);
    }
    std::vector<Interval> intervals;
    intervals.reserve(by_time.size());
    for (const auto& [time, members] : by_time) {
        intervals.push_back(interval_of(members, dram));
    }
    return intervals;
}

} // namespace evcheck
