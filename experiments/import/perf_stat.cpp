#include "experiments/import/perf_stat.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"
#include "experiments/import/perf_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

namespace evcheck {
namespace {

/// The run's decimal mark, if its numbers agree on one. Interval times do not follow the locale.
std::optional<char> decimal_mark_of(const PerfRun& run) {
    std::set<char> marks;
    const auto consider = [&marks](std::string_view number) {
        if (const std::optional<char> mark = evident_decimal_mark(number)) {
            marks.insert(*mark);
        } else if (std::ranges::count(number, ',') > 1) {
            marks.insert('.');
        } else if (std::ranges::count(number, '.') > 1) {
            marks.insert(',');
        }
    };
    consider(run.elapsed);
    for (const auto& [line, row] : run.rows) {
        consider(row.value);
        consider(row.running_percent);
        consider(row.variation);
    }
    return marks.size() == 1 ? std::optional(*marks.begin()) : std::nullopt;
}

double read_value(const PerfRow& row, std::optional<char> mark, const Location& where) {
    if (row.may_be_grouped && depends_on_locale(row.value)) {
        const char separator = row.value[row.value.size() - 4];
        // perf prints a count without a scale as a whole number, so its mark groups thousands.
        const bool whole = row.unit.empty() || row.unit == "ns";
        if (whole ? mark == separator : !mark) {
            throw FileError(where, fmt::format("'{}' is ambiguous: its '{}' may mark decimals or "
                                               "thousands; write it without the thousands "
                                               "separator, or record with LC_ALL=C",
                                               row.value, separator));
        }
        mark = whole ? '\0' : mark;
    }
    const std::optional<double> value = row.may_be_grouped
                                            ? parse_perf_number(row.value, mark.value_or('.'))
                                            : parse_ungrouped(row.value);
    if (!value) {
        throw FileError(where,
                        fmt::format("'{}' is not a count in any locale", row.value.substr(0, 60)));
    }
    return *value;
}

Count count_of(const PerfRow& row, std::optional<char> mark, const Location& where) {
    Count count{row.event, row.scope, std::nullopt, row.unit};
    count.pmu = row.pmu;
    count.cgroup = row.cgroup;
    count.line = where.line;
    if (const auto cpus = parse_number(row.cpus);
        cpus && *cpus <= std::numeric_limits<unsigned>::max()) {
        count.cpus = static_cast<unsigned>(*cpus);
    }
    count.time = parse_ungrouped(row.time);
    count.running_ns = parse_number(row.running_ns);
    // A spreadsheet may have grouped its digits.
    if (const auto running = parse_perf_number(row.running_ns, '\0');
        !count.running_ns && running && *running < 1e19) {
        count.running_ns = static_cast<std::uint64_t>(*running);
    }
    count.running_percent = parse_ungrouped(row.running_percent);
    count.variation_percent = parse_ungrouped(row.variation);
    if (!row.running_percent.empty() && !count.running_percent) {
        throw FileError(where, fmt::format("'{}' is not a percentage",
                                           printable(row.running_percent.substr(0, 60))));
    }
    if (row.value.starts_with('<')) {
        count.state = contains_ignoring_case(row.value, "counted") ? CountState::not_counted
                                                                   : CountState::not_supported;
        return count;
    }
    count.value = read_value(row, mark, where);
    if (count.running_percent.value_or(100) < 100) {
        count.state = CountState::multiplexed;
    }
    return count;
}

std::string prose_note(const std::vector<unsigned>& lines) {
    constexpr std::size_t longest_list = 60;
    std::string list = format_number_list(lines);
    if (list.size() > longest_list) {
        list = list.substr(0, list.rfind(',', longest_list)) + ",...";
    }
    return fmt::format("Ignored {} without counts: {}.", counted(lines.size(), "line"), list);
}

std::string origin_note(const PerfRun& run) {
    return fmt::format("This is the run on lines {} to {}{}.", run.rows.front().line,
                       run.rows.back().line,
                       run.label.empty() ? "" : fmt::format(" that start with '{}'", run.label));
}

} // namespace

std::vector<Result> import_perf_stat(const TextFile& file) {
    constexpr std::size_t most_lines = 10 * max_perf_rows;
    if (static_cast<std::size_t>(std::ranges::count_if(
            file.text, [](char c) { return c == '\n' || c == '{'; })) > most_lines) {
        throw FileError({file.name},
                        fmt::format("beyond the limit of {} lines; split the file", most_lines));
    }
    PerfRuns found = read_perf_runs(file);
    if (found.runs.empty()) {
        throw NoPerfCounts(
            {file.name, found.other_lines.empty() ? 1 : found.other_lines.front()},
            "no counts: this is neither a saved result nor output of 'perf stat' with "
            "a count and an event on a line");
    }
    std::vector<Result> results;
    results.reserve(found.runs.size());
    for (PerfRun& run : found.runs) {
        Result& result = results.emplace_back();
        result.file = file.name;
        result.target = run.target;
        result.has_unsure_bounds = run.has_unsure_bounds;
        if (found.runs.size() > 1) {
            result.notes.push_back(origin_note(run));
        }
        result.elapsed_seconds = parse_ungrouped(run.elapsed);
        const std::optional<char> mark = decimal_mark_of(run);
        result.counts.reserve(run.rows.size());
        for (const auto& [line, row] : run.rows) {
            result.counts.push_back(count_of(row, mark, {file.name, line}));
        }
        run.rows = std::vector<NumberedRow>(); // a large file should not be held twice
    }
    if (!found.other_lines.empty()) {
        results.front().notes.push_back(prose_note(found.other_lines));
    }
    return results;
}

} // namespace evcheck
