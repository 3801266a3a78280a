#include "experiments/judge/recorded_rows.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "microbench/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace evcheck {
namespace {

/// No event of a core counts faster: 4 GHz times 256 entries in a queue.
constexpr double most_per_cpu_second = 1e12;
constexpr double most_cpus = 8192;

/// The length of each interval, by its end. That of the first is unknown in an excerpt,
/// unless a second shows it.
std::map<double, double> interval_lengths(const std::vector<Count>& counts) {
    std::map<double, double> lengths;
    for (const Count& count : counts) {
        if (count.time) {
            lengths[*count.time] = 0;
        }
    }
    double before = 0;
    for (auto& [end, length] : lengths) {
        length = end - std::exchange(before, end);
    }
    constexpr double longest_first_interval = 10;
    if (!lengths.empty() && lengths.begin()->second > longest_first_interval) {
        const double first_end = lengths.begin()->first;
        lengths.erase(lengths.begin());
        if (!lengths.empty()) {
            lengths.emplace(first_end, std::min(first_end, lengths.begin()->second));
        }
    }
    return lengths;
}

std::optional<double> run_seconds(const Result& result) {
    const auto duration = std::ranges::find_if(result.counts, [](const Count& count) {
        return count.event == "duration_time" && count.unit == "ns" && count.value > 0;
    });
    if (!result.elapsed_seconds && duration != result.counts.end()) {
        return *duration->value / 1e9;
    }
    return result.elapsed_seconds;
}

/// "a, b, c and 4 more", each once.
std::string some_events(const std::vector<const Count*>& counts) {
    constexpr std::size_t most = 3;
    std::set<std::string_view> all;
    std::vector<std::string> first;
    for (const Count* count : counts) {
        if (all.insert(count->event).second && first.size() < most) {
            first.push_back(count->event);
        }
    }
    return join(first, ", ") +
           (all.size() > most ? fmt::format(" and {} more", all.size() - most) : "");
}

bool is_of_one_core_type(const RecordedEvent& event) {
    return is_core_pmu(event.pmu) && event.pmu != "cpu";
}

bool is_uncore(const RecordedRow& row) {
    const std::string& pmu = row.event->pmu;
    return pmu.starts_with("uncore") || pmu.starts_with("amd_") ||
           starts_with_ignoring_case(row.count->event, "unc_");
}

} // namespace

bool is_placeholder(const RecordedRow& row) {
    return row.count->state == CountState::not_counted && row.count->cpus == 0U && is_uncore(row);
}

RecordedRows::RecordedRows(const Result& result, const RecordingContext& context,
                           const DramEvents* dram) {
    const std::map<double, double> lengths = interval_lengths(result.counts);
    const std::optional<double> whole_run = run_seconds(result);
    std::vector<const Count*> stray;
    for (const Count& count : result.counts) {
        const auto [entry, is_new] = events_.try_emplace({count.event, count.pmu});
        if (is_new) {
            entry->second = identify(count, context, dram);
        }
        RecordedRow row{&count, &entry->second, count.time ? std::nullopt : whole_run};
        if (count.time && lengths.contains(*count.time)) {
            row.seconds = lengths.at(*count.time);
        }
        if (row.event->is_stray) {
            stray.push_back(&count);
        } else {
            rows_.push_back(row);
        }
    }
    if (!stray.empty()) {
        notes_.push_back(
            fmt::format("Line {}: {} on the core PMU is left out. perf applied an "
                        "uncore event's code to the core, where it selects another event.",
                        stray.front()->line, some_events(stray)));
    }
    drop_duplicates();
    mark_impossible_rates();
    explain_missing_values(result);
}

void RecordedRows::drop_duplicates() {
    using Key =
        std::tuple<std::optional<double>, std::string_view, std::string_view, std::string_view>;
    const auto key_of = [](const RecordedRow& row) {
        return Key{row.count->time, row.count->scope, row.count->cgroup, row.event->identity};
    };
    const auto coverage = [](const RecordedRow& row) {
        return row.count->value ? row.count->running_percent.value_or(100) : -1;
    };
    std::map<Key, std::size_t> seen;
    std::vector<RecordedRow> kept;
    std::vector<const Count*> duplicates;
    for (const RecordedRow& row : rows_) {
        const auto [entry, is_new] = seen.try_emplace(key_of(row), kept.size());
        if (is_new) {
            kept.push_back(row);
            continue;
        }
        duplicates.push_back(row.count);
        RecordedRow& first = kept[entry->second];
        constexpr double alike = 0.02;
        const double one = lines_of(*first.count).value_or(0);
        const double other = lines_of(*row.count).value_or(one);
        const bool is_contested =
            first.is_contested || (coverage(first) == coverage(row) &&
                                   std::abs(one - other) > alike * std::max(one, other));
        first = coverage(row) > coverage(first) ? row : first;
        first.has_duplicate = true;
        first.is_contested = is_contested;
    }
    rows_ = std::move(kept);
    if (!duplicates.empty()) {
        notes_.push_back(fmt::format("Counted twice, first on line {}: {}. Of such duplicates only "
                                     "the row that ran longest is used; they are not added.",
                                     duplicates.front()->line, some_events(duplicates)));
    }
}

void RecordedRows::mark_impossible_rates() {
    std::size_t found = 0;
    for (RecordedRow& row : rows_) {
        const Count& count = *row.count;
        // The time that counters ran is summed over them, so it can only understate a rate.
        const double running = static_cast<double>(count.running_ns.value_or(0)) / 1e9;
        const double seconds =
            row.seconds.value_or(count.state == CountState::counted ? running : 0);
        const std::optional<double> lines = lines_of(count);
        if (!lines || seconds <= 0) {
            continue;
        }
        std::string rate;
        if (const auto& ceiling = row.event->most_bytes_per_second) {
            const double per_second = *lines * cache_line_bytes / seconds;
            if (per_second > *ceiling * (count.scope.empty() ? row.event->most_sockets : 1)) {
                rate = fmt::format("{:.0f} GB/s, more than this memory controller can move",
                                   per_second / 1e9);
            }
        } else if (count.unit.empty() &&
                   *lines / seconds >
                       most_per_cpu_second * (count.scope.starts_with("CPU") ? 1 : most_cpus)) {
            rate =
                fmt::format("{:.1e} a second, more than any counter can count", *lines / seconds);
        }
        row.is_impossible = !rate.empty();
        if (row.is_impossible && ++found == 1) {
            notes_.push_back(fmt::format("Line {}: {} has an impossible rate: {}. The counter "
                                         "probably wrapped or was misread; the row is left out.",
                                         count.line, count.event, rate));
        }
    }
    if (found > 1) {
        notes_.push_back(fmt::format("{} with impossible rates {} left out too.",
                                     counted(found - 1, "more row"), found == 2 ? "is" : "are"));
    }
}

void RecordedRows::explain_missing_values(const Result& result) {
    // Where other events ran all the time on a core type, the task's absence explains nothing.
    std::set<std::string_view> always_running;
    for (const RecordedRow& row : rows_) {
        if (row.count->state == CountState::counted) {
            always_running.insert(row.event->pmu);
        }
    }
    const auto is_by_core_type = [&](const RecordedRow& row) {
        return is_of_one_core_type(*row.event) && !contains(result.target, "system wide") &&
               (row.count->value || !always_running.contains(row.event->pmu));
    };
    std::vector<bool> is_explained(rows_.size());
    const auto explain = [&](CountState state, const auto& fits, std::string_view why) {
        std::vector<const Count*> counts;
        for (std::size_t at = 0; at < rows_.size(); ++at) {
            const RecordedRow& row = rows_[at];
            if (row.count->state == state && !is_explained[at] && !is_placeholder(row) &&
                fits(row)) {
                is_explained[at] = true;
                counts.push_back(row.count);
            }
        }
        if (!counts.empty()) {
            const std::string label =
                state == CountState::multiplexed ? "Scaled" : fmt::format("<{}>", to_string(state));
            notes_.push_back(fmt::format("{} {}: {}.", label, some_events(counts), why));
        }
    };
    const auto any_other = [](const RecordedRow&) { return true; };
    using enum CountState;
    explain(
        not_counted, [](const RecordedRow& row) { return row.count->event == "duration_time"; },
        "harmless, since perf reports it for the first CPU only");
    explain(not_counted, is_by_core_type,
            "the task never ran on this core type. A hybrid CPU has one PMU for its P-cores "
            "(cpu_core) and one for its E-cores (cpu_atom), and each counts only while the task is "
            "there. The other core type's row has the count");
    explain(not_counted, any_other,
            "opened, but never got a counter, which is not a count of zero. Its group may "
            "need more counters than there are, mix PMUs or hold an unsupported event; the NMI "
            "watchdog may hold a counter; or the task never ran there. Count fewer events at once");
    explain(not_supported, is_uncore,
            "refused by Linux. An uncore event needs system-wide counting (-a) and an uncore PMU, "
            "which a virtual machine lacks");
    explain(
        not_supported, any_other,
        "refused by Linux. This CPU or virtual machine lacks such an event, or does not count it "
        "with these modifiers");
    explain(multiplexed, is_by_core_type,
            "the percentage may be the share of its time that the task spent on this core type. "
            "perf has scaled the value up to the whole time, so do not add the core types' rows; "
            "pin the task with taskset, or use --no-scale");
    explain(multiplexed, any_other,
            "multiplexed, so counted for only part of the time. perf has scaled "
            "each value up to an estimate, so no check passes or fails on it");
}

std::vector<Total> RecordedRows::totals() const {
    std::vector<Total> totals;
    std::map<std::tuple<std::string, std::string, std::string_view>, std::size_t> positions;
    const auto add = [&](const RecordedRow& row, const std::string& name,
                         const std::string& scope) {
        const Count& count = *row.count;
        const auto [entry, is_new] =
            positions.try_emplace({name, scope, count.unit}, totals.size());
        Total& total =
            is_new ? totals.emplace_back(Total{name, scope, 0, count.unit}) : totals[entry->second];
        total.value += *count.value;
        ++total.rows;
        total.estimated = total.estimated || count.state == CountState::multiplexed;
        if (const auto lines = lines_of(count); lines && row.event->traffic != Traffic::none) {
            total.bytes = total.bytes.value_or(0) + *lines * cache_line_bytes;
        }
    };
    // A row that perf merged over all boxes already holds those of the single boxes.
    std::set<std::tuple<std::optional<double>, std::string_view, std::string_view>> merged;
    for (const RecordedRow& row : rows_) {
        if (!row.event->box && row.count->value) {
            merged.emplace(row.count->time, row.count->scope, row.event->name);
        }
    }
    for (const RecordedRow& row : rows_) {
        const Count& count = *row.count;
        if (!count.value || row.is_impossible ||
            (row.event->box && merged.contains({count.time, count.scope, row.event->name}))) {
            continue;
        }
        // One cgroup may lie inside another.
        const std::string name = count.cgroup.empty()
                                     ? row.event->name
                                     : fmt::format("{} in {}", row.event->name, count.cgroup);
        add(row, name, "");
        if (!count.scope.empty()) {
            add(row, name, count.scope);
        }
    }
    return totals;
}

} // namespace evcheck
