#include "experiments/judge/recorded_coverage.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/perf_row.hpp"
#include "experiments/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace evcheck {
namespace {

constexpr std::string_view keep_every_row = "record with -a, and keep every row";

Aggregation aggregation_of(std::string_view scope) {
    if (scope.empty()) {
        return Aggregation::machine;
    }
    if (is_cpu_scope(scope)) {
        return Aggregation::cpu;
    }
    if (!is_group_scope(scope) || (scope.starts_with('S') && !socket_of_scope(scope))) {
        return Aggregation::thread;
    }
    if (scope.starts_with('N')) {
        return Aggregation::node;
    }
    const auto dashes = std::ranges::count(scope, '-');
    if (dashes == 0) {
        return Aggregation::socket;
    }
    return dashes == 1 && contains(scope, "-D") ? Aggregation::die : Aggregation::core;
}

/// Of "CPU3", "N3" and "S3-D0".
std::uint64_t number_of(std::string_view scope) {
    const std::string_view first = scope.substr(0, scope.find('-'));
    return parse_number(first.substr(first.find_last_not_of("0123456789") + 1)).value_or(0);
}

/// perf itself times these, and prints them for the first CPU only.
bool is_tool_event(std::string_view event) {
    return event == "duration_time" || event == "user_time" || event == "system_time";
}

bool is_system_wide(std::string_view target) {
    // In whatever quotes a mailer gave it.
    return target.size() <= 20 && contains(target, "system wide");
}

} // namespace

RecordedCoverage::RecordedCoverage(const Result& result, const std::vector<RecordedRow>& rows,
                                   const Recipe* recipe, bool has_passing_twin)
    : recipe_(recipe), target_(result.target), has_unsure_bounds_(result.has_unsure_bounds),
      is_whole_machine_(result.is_whole_machine), has_passing_twin_(has_passing_twin) {
    std::set<std::string_view> without_uncore;
    for (const RecordedRow& row : rows) {
        const Count& count = *row.count;
        if (count.time) {
            interval_ends_.insert(*count.time);
        }
        const bool is_traffic = row.event->traffic != Traffic::none;
        if (is_tool_event(count.event) ||
            (count.scope.empty() && !is_traffic && row.event->roles.empty())) {
            continue;
        }
        scopes_.insert(count.scope);
        if (is_traffic) {
            (is_placeholder(row) ? without_uncore : uncore_scopes_).insert(count.scope);
        } else if (!row.event->roles.empty() && count.cpus) {
            cpu_counts_.insert(*count.cpus);
        }
    }
    std::set<std::uint64_t> numbers;
    for (const std::string_view scope : scopes_) {
        const Aggregation own = aggregation_of(scope);
        aggregation_ = scope == *scopes_.begin() || own == aggregation_ ? own : Aggregation::mixed;
        numbers.insert(number_of(scope));
        if (const std::optional<unsigned> socket = socket_of_scope(scope)) {
            ++scopes_of_socket_[*socket];
        }
        const bool has_controllers =
            own == Aggregation::socket || own == Aggregation::die || own == Aggregation::node;
        if (has_controllers && !without_uncore.contains(scope)) {
            uncore_scopes_.insert(scope);
        }
    }
    has_gaps_ = !numbers.empty() && *numbers.rbegin() + 1 != numbers.size();
    if (aggregation_ == Aggregation::die && scopes_.size() == sockets()) {
        aggregation_ = Aggregation::socket;
    }
}

std::string RecordedCoverage::doubt_about_run() const {
    if (has_unsure_bounds_) {
        return "the file holds several runs with nothing between them, and one lacks rows, so it "
               "is not certain which rows belong together; record with -o FILE --append";
    }
    if (aggregation_ == Aggregation::mixed) {
        return fmt::format("the rows are summed over different parts of the machine, such as '{}' "
                           "and '{}'; keep each run in a file of its own",
                           *scopes_.begin(), *scopes_.rbegin());
    }
    return "";
}

std::string RecordedCoverage::doubt_about_sockets() const {
    if (is_whole_machine_) {
        return "";
    }
    if (contains(target_, "CPU(s) ")) {
        return fmt::format("perf counted on {} only; record with -a instead of -C", target_);
    }
    if (has_gaps_ && (sockets() > 0 || aggregation_ == Aggregation::node)) {
        return fmt::format("the file lacks some {}' rows; {}", sockets() > 0 ? "sockets" : "nodes",
                           keep_every_row);
    }
    if (aggregation_ == Aggregation::cpu &&
        (!uncore_scopes_.contains("CPU0") || !std::has_single_bit(uncore_scopes_.size()))) {
        return fmt::format("the file lacks some sockets' rows; {}", keep_every_row);
    }
    return "";
}

std::string RecordedCoverage::doubt_about_cpus() const {
    const bool is_of_tasks =
        aggregation_ == Aggregation::thread ||
        (!target_.empty() && !is_system_wide(target_) && !contains(target_, "CPU(s) "));
    if (is_of_tasks) {
        return "the core events count some tasks only, while the memory controllers count the "
               "whole machine; record with -a, and without --per-thread";
    }
    if (is_whole_machine_) {
        return "";
    }
    const bool is_even = std::ranges::all_of(scopes_of_socket_, [this](const auto& socket) {
        return socket.second == scopes_of_socket_.begin()->second;
    });
    if ((aggregation_ == Aggregation::cpu && has_gaps_) || !is_even ||
        (aggregation_ == Aggregation::socket && cpu_counts_.size() > 1)) {
        return fmt::format("the core events cover some CPUs only, while the memory controllers "
                           "count for all; {}",
                           keep_every_row);
    }
    if (aggregation_ == Aggregation::cpu && uncore_scopes_.size() == 1 && scopes_.size() > 1) {
        return "the file has the memory controllers of one socket, and per-CPU rows do not show "
               "that all CPUs belong to it; record without -A, or add --whole-machine";
    }
    return "";
}

std::string RecordedCoverage::doubt_about(const CoreSum& sum) const {
    // Duplicates are gone, so the number of rows tells.
    return sum.lines.row_count() == sum.events.size() * scopes_.size()
               ? ""
               : fmt::format("the core events lack some of the rows that other events have; {}",
                             keep_every_row);
}

std::string RecordedCoverage::doubt_about_boxes(const std::vector<RecordedRow>& rows,
                                                std::optional<std::size_t>& boxes_elsewhere) const {
    constexpr std::string_view remedy = "to count all of them, name the PMU without a number";
    // The fewest that a server has whose number of boxes varies.
    constexpr unsigned least_boxes = 4;
    const RecordedEvent& event = *rows.front().event;
    std::set<unsigned> merged_parts;
    std::set<unsigned> boxes;
    std::size_t box_rows = 0;
    for (const RecordedRow& row : rows) {
        if (row.event->box) {
            boxes.insert(*row.event->box);
            ++box_rows;
        } else if (!row.event->is_some_boxes) {
            merged_parts.insert(row.event->part);
        }
    }
    if (merged_parts.size() >= event.parts) {
        return "";
    }
    unsigned all = recipe_ != nullptr ? recipe_->boxes.value_or(0) : 0; // 0: not known
    if (event.most_boxes != 0 && event.most_boxes <= least_boxes) {
        all = event.most_boxes;
    }
    const bool is_whole =
        !boxes.empty() && box_rows == boxes.size() * event.parts &&
        boxes.size() == boxes_elsewhere.value_or(boxes.size()) &&
        (is_whole_machine_ || (all != 0 && boxes.size() >= all) ||
         // AMD numbers its boxes across the sockets.
         (all == 0 && boxes.size() >= least_boxes && *boxes.begin() % boxes.size() == 0 &&
          *boxes.rbegin() - *boxes.begin() + 1 == boxes.size()));
    boxes_elsewhere = boxes.size();
    return is_whole ? ""
                    : fmt::format("the file may lack some of the socket's boxes of {}; {}",
                                  event.pmu, remedy);
}

std::string RecordedCoverage::doubt_about(const SocketLines& uncore,
                                          SocketLines::Socket socket) const {
    std::map<std::string_view, std::vector<RecordedRow>> by_scope;
    const std::vector<SocketLines::Socket> own_sockets = uncore.sockets();
    for (const SocketLines::Socket own : own_sockets) {
        for (const RecordedRow& row : uncore.rows(own)) {
            by_scope[row.count->scope].push_back(row);
        }
    }
    const auto is_wanted = [&](std::string_view scope) {
        return !socket || socket_of_scope(scope) == socket;
    };
    std::optional<std::size_t> boxes;
    for (const auto& [scope, rows] : by_scope) {
        if (std::string doubt = is_wanted(scope) ? doubt_about_boxes(rows, boxes) : "";
            !doubt.empty()) {
            return doubt;
        }
    }
    // One socket's dies are few; those of the whole machine need only be counted.
    const bool lacks_rows =
        socket ? aggregation_ == Aggregation::die && by_scope.size() < uncore_scopes_.size()
               : by_scope.size() < uncore_scopes_.size() || own_sockets.size() < sockets();
    return lacks_rows ? fmt::format("the file lacks some sockets' rows of {}; {}",
                                    by_scope.begin()->second.front().event->name, keep_every_row)
                      : "";
}

std::string RecordedCoverage::doubt_about_intervals() const {
    std::vector<double> lengths;
    double before = 0;
    for (const double end : interval_ends_) {
        lengths.push_back(end - before);
        before = end;
    }
    if (lengths.size() < 2) {
        return "";
    }
    // The last is shorter, as it ends with the workload. A missing one doubles the next.
    constexpr double most_stretch = 1.5;
    const double period = *std::min_element(lengths.begin(), lengths.end() - 1);
    const bool is_excerpt =
        lengths.size() == 2 && period > 10 && lengths[1] * most_stretch < period;
    return !is_whole_machine_ && (is_excerpt || std::ranges::max(lengths) > most_stretch * period)
               ? "the file lacks some intervals; keep every row, or record without -I"
               : "";
}

bool RecordedCoverage::shows_all_cpus(unsigned least_per_socket) const {
    if (is_whole_machine_ || has_passing_twin_ || is_system_wide(target_)) {
        return true;
    }
    return aggregation_ == Aggregation::socket && sockets() > 1 &&
           (cpu_counts_.empty() ? sockets() >= 4 : *cpu_counts_.begin() >= least_per_socket);
}

std::string likeness_of(const Result& result) {
    std::set<std::string> parts;
    double shortest = 0;
    double longest = 0;
    for (const Count& count : result.counts) {
        const auto running = static_cast<double>(count.running_ns.value_or(0));
        parts.insert(fmt::format("{} {} {}", count.scope, count.cpus.value_or(0),
                                 running > 0 ? "" : count.event));
        if (running > 0 && count.time == result.counts.front().time) {
            shortest = shortest > 0 ? std::min(shortest, running) : running;
            longest = std::max(longest, running);
        }
    }
    // Running times are summed over CPUs and boxes, so their ratio changes with -C.
    return fmt::format("{} {:.0f} {}", result.target, shortest > 0 ? 2 * longest / shortest : 0,
                       join({parts.begin(), parts.end()}, " "));
}

} // namespace evcheck
