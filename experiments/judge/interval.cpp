#include "experiments/judge/interval.hpp"

#include "experiments/import/perf_row.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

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
    if (row.is_impossible) {
        return fmt::format("{} has an impossible rate", count.event);
    }
    return lines_of(count)
               ? ""
               : fmt::format("{} is neither a whole number of lines nor in a unit of bytes",
                             count.event);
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
std::vector<CoreSum> core_sums(const std::vector<const RecordedRow*>& rows,
                               const DramEvents& dram) {
    std::vector<std::vector<const RecordedRow*>> by_event;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> positions;
    for (const RecordedRow* row : rows) {
        const auto [entry, is_new] =
            positions.try_emplace({row->event->identity, row->count->cgroup}, by_event.size());
        (is_new ? by_event.emplace_back() : by_event[entry->second]).push_back(row);
    }
    std::ranges::stable_partition(
        by_event, [](const auto& event) { return !event.front()->event->roles.front().is_addend; });

    std::vector<CoreSum> sums;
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
    return sums;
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
    std::vector<const RecordedRow*> core;
    for (const RecordedRow* row : rows) {
        if (row->event->traffic == Traffic::reads && row->event->pmu == controller_pmu) {
            interval.controllers.add(*row);
        } else if (row->event->traffic == Traffic::home_agent_reads) {
            interval.home_agents.add(*row);
        } else if (!row->event->roles.empty()) {
            core.push_back(row);
        }
    }
    if (dram != nullptr) {
        interval.core = core_sums(core, *dram);
    }
    return interval;
}

} // namespace

void SocketLines::add(const RecordedRow& row) {
    sockets_[socket_of_scope(row.count->scope)].push_back(row);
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
    for (const auto& [own, rows] : sockets_) {
        if (!socket || own == socket) {
            for (const RecordedRow* row : addable(rows)) {
                sum += lines_of(*row->count).value_or(0);
            }
        }
    }
    return sum;
}

std::string SocketLines::doubt(Socket socket) const {
    if (socket && !sockets_.contains(socket)) {
        return fmt::format("{} has no row for socket {}",
                           sockets_.begin()->second.front().event->name, *socket);
    }
    for (const auto& [own, rows] : sockets_) {
        if (socket && own != socket) {
            continue;
        }
        std::set<unsigned> parts;
        for (const RecordedRow* row : addable(rows)) {
            if (std::string doubt = doubt_about(*row); !doubt.empty()) {
                return doubt;
            }
            parts.insert(row->event->part);
        }
        if (parts.size() < rows.front().event->parts) {
            return "only one of each controller's sub-channels was counted";
        }
    }
    return "";
}

double SocketLines::unseen_factor(Socket socket, std::optional<unsigned> most_boxes) const {
    constexpr unsigned most_on_any_cpu = 16;
    double factor = 1;
    for (const auto& [own, rows] : sockets_) {
        std::set<unsigned> boxes;
        bool merged = false;
        for (const RecordedRow& row : rows) {
            boxes.insert(row.event->box.value_or(0));
            // Old versions of perf print each box's row under the same name.
            merged = merged || (!row.event->box && !row.has_duplicate);
        }
        const unsigned most = most_boxes.value_or(boxes.size() == 1 ? most_on_any_cpu : 1);
        if (!merged && (!socket || own == socket)) {
            factor = std::max(factor, most / static_cast<double>(boxes.size()));
        }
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
