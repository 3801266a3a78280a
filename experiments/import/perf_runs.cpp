#include "experiments/import/perf_runs.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/joined_rows.hpp"
#include "experiments/import/line_prefix.hpp"
#include "experiments/import/perf_number.hpp"
#include "experiments/import/perf_stat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace evcheck {
namespace {

auto counter_of(const PerfRow& row) {
    return std::tie(row.scope, row.event, row.pmu, row.cgroup);
}

bool is_of_a_table(const PerfRow& row) {
    return row.running_ns.empty() && row.may_be_grouped;
}

/// "100  iterations", "131072  branches": a workload may print the like.
bool is_lookalike(const PerfRow& row) {
    const bool is_word =
        std::ranges::all_of(row.event, [](char c) { return is_alnum(c) && !is_digit(c); });
    return !is_clear_row(row) ||
           (is_word && is_of_a_table(row) && row.time.empty() && row.scope.empty() &&
            row.running_percent.empty() && !row.value.starts_with('<'));
}

/// Only perf would have printed this, damaged or not.
bool bears_marks_of_perf(const PerfRow& row, std::string_view line) {
    if (line.starts_with('{') || line.starts_with("[{")) {
        return contains(line, "\" : ") || contains(line, "counter-value");
    }
    return (is_interval_time(row.time) && line.size() > row.time.size()) ||
           is_cpu_scope(row.scope) || is_group_scope(row.scope) || !row.running_ns.empty() ||
           row.value.starts_with('<') || resembles_row(line) || contains(line, "cpu/") ||
           contains(line, "uncore_") || std::ranges::any_of(words(line), has_whole_terms);
}

/// Reads the lines of one task.
class RunReader {
public:
    RunReader(const std::string& file, const LabelledLines& task, PerfRuns& all, std::size_t& rows)
        : file_(file), label_(task.label), lines_(task.lines), all_(all), rows_(rows) {}

    void read() && {
        for (; at_ < lines_.size(); ++at_) {
            read_line();
        }
        end_run();
    }

private:
    void end_run() {
        if (!run_.rows.empty()) {
            run_.label = label_;
            all_.runs.push_back(std::move(run_));
        }
        run_ = {};
        times_.clear();
        has_two_counters_ = false;
    }

    /// The rest of a row that broke before its count reads as a row too, but has no time.
    bool next_line_may_continue(const PerfRow& row) const {
        const std::optional<PerfRow> next = parse_perf_row(lines_[at_ + 1].text);
        return !next || (row.value.empty() && next->time.empty() && is_of_a_table(*next));
    }

    bool follows_a_row() const { return lines_[at_].follows && last_row_ && *last_row_ + 1 == at_; }

    /// A JSON formatter may have broken the row over several lines.
    std::optional<PerfRow> read_json_row() {
        constexpr std::size_t most_lines = 24;
        std::string text = lines_[at_].text;
        std::size_t last = at_;
        while (!contains(text, "}") && last + 1 < lines_.size() && last - at_ < most_lines &&
               !lines_[last + 1].text.starts_with('{')) {
            text.append(" ").append(lines_[++last].text);
        }
        std::optional<PerfRow> row = parse_perf_row(text);
        if (row && !row->fault.empty() && !bears_marks_of_perf(*row, text)) {
            return std::nullopt;
        }
        at_ = row && row->fault.empty() ? last : at_;
        return row;
    }

    /// Or a mailer over two.
    std::optional<PerfRow> read_row() {
        const std::string& line = lines_[at_].text;
        if (line.starts_with('{') || line.starts_with("[{")) {
            return read_json_row();
        }
        std::optional<PerfRow> row = parse_perf_row(line);
        if (row && row->fault.empty() && !row->event.empty()) {
            return row;
        }
        if (row && !row->fault.empty() && at_ + 1 < lines_.size() &&
            (row->event.empty() || has_open_terms(row->event)) && next_line_may_continue(*row)) {
            std::optional<PerfRow> whole =
                parse_perf_row(line + (row->event.empty() ? "  " : "") + lines_[at_ + 1].text);
            if (whole && whole->fault.empty()) {
                ++at_;
                return whole;
            }
        }
        const bool has_its_start =
            row && (row->fault.empty() || is_interval_time(row->time) || !row->scope.empty());
        std::optional<PerfRow> later = has_its_start ? std::nullopt : row_after_other_text(line);
        return later ? later : row;
    }

    /// A workload's output lands between intervals, and before or after a table, but not inside it.
    bool is_of_the_workload(const PerfRow& row) const {
        if (bears_marks_of_perf(row, lines_[at_].text)) {
            return false;
        }
        const PerfRow* last = run_.rows.empty() ? nullptr : &run_.rows.back().row;
        if (last != nullptr && !last->time.empty() && !row.event.empty()) {
            return counter_of(row) != counter_of(run_.rows.front().row) &&
                   (row.time.empty() || is_interval_time(last->time) ||
                    !looks_like_event(row.event));
        }
        if (row.fault.empty()) {
            return last != nullptr && !is_of_a_table(*last) && !row.event.empty() &&
                   is_lookalike(row);
        }
        const bool is_in_table =
            last != nullptr && last->time.empty() && is_of_a_table(*last) && run_.elapsed.empty();
        if (row.event.empty() && is_value(row.value)) {
            return !is_in_table || !follows_a_row();
        }
        return !is_in_table && (last != nullptr || run_.target.empty());
    }

    bool is_among_rows() const {
        const bool has_next = at_ + 1 < lines_.size() && lines_[at_ + 1].follows;
        return follows_a_row() || (has_next && (resembles_row(lines_[at_ + 1].text) ||
                                                parse_perf_row(lines_[at_ + 1].text)));
    }

    void add_to_last_row(const PerfRow& more) {
        PerfRow& row = run_.rows.back().row;
        if (row.running_percent.empty()) {
            row.running_percent = more.running_percent;
        }
        if (row.variation.empty()) {
            row.variation = more.variation;
        }
    }

    /// What a mailer moved to a line of its own: "[uncore_imc_0]", "insn per cycle  (50.00%)".
    bool read_tail(std::string_view line) {
        if (run_.rows.empty() || !follows_a_row()) {
            return false;
        }
        const std::size_t close = line.find(']');
        const bool names_pmu =
            (line.starts_with("[uncore") || line.starts_with("[cpu") || line.starts_with("[amd")) &&
            close != std::string_view::npos;
        if (names_pmu) {
            run_.rows.back().row.pmu = line.substr(1, close - 1);
        }
        const PerfRow more = parse_text_row("# " + std::string(line)).value_or(PerfRow{});
        add_to_last_row(more);
        return names_pmu || !more.running_percent.empty() || !more.variation.empty();
    }

    /// With 2>>, perf's CSV and JSON have no line between two runs.
    bool repeats_first_row(const PerfRow& row) const {
        const PerfRow& first = run_.rows.front().row;
        if (!run_.target.empty() || row.time != first.time ||
            counter_of(row) != counter_of(first)) {
            return false;
        }
        return times_.size() > 1 ||
               (has_two_counters_ && (row.time.empty() || row.value != first.value));
    }

    bool starts_a_run(const PerfRow& row) const {
        const std::string& before = run_.rows.back().row.time;
        // Time also goes back where someone sorted the rows by event, but then to a known time.
        const bool restarts =
            parse_ungrouped(row.time) < parse_ungrouped(before) && !times_.contains(row.time);
        const PerfRow& first = run_.rows.front().row;
        const bool leaves_text = is_of_a_table(first) && !is_of_a_table(row) &&
                                 run_.target.empty() && is_lookalike(first);
        return !run_.elapsed.empty() || leaves_text || restarts ||
               before.empty() != row.time.empty();
    }

    void add_row(unsigned line, PerfRow row) {
        if (!run_.rows.empty() && starts_a_run(row)) {
            end_run();
        } else if (!run_.rows.empty() && repeats_first_row(row)) {
            end_run();
            run_.repeats_the_last = row.time.empty();
        }
        if (++rows_ > max_perf_rows) {
            throw FileError(
                {file_, line},
                fmt::format("beyond the limit of {} rows; split the file", max_perf_rows));
        }
        times_.insert(row.time);
        run_.rows.push_back({line, std::move(row)});
        has_two_counters_ = has_two_counters_ ||
                            counter_of(run_.rows.back().row) != counter_of(run_.rows.front().row);
    }

    void pass_over(const PerfLine& line) {
        if (resembles_row(line.text) && is_among_rows()) {
            throw FileError({file_, line.number},
                            "the line looks like a row of counts, and cannot be read as one");
        }
        if (!read_tail(line.text) && line.text != "[" && line.text != "]") {
            all_.other_lines.push_back(line.number);
        }
    }

    /// A further metric, or a comment.
    void read_remark(const PerfLine& line, const PerfRow& remark) {
        const bool hides_a_row =
            line.text.starts_with('#') && row_after_other_text("  " + line.text.substr(1));
        if (hides_a_row) {
            all_.other_lines.push_back(line.number);
        } else if (follows_a_row() && !run_.rows.empty()) {
            add_to_last_row(remark);
            last_row_ = at_;
        }
    }

    void read_line() {
        const PerfLine& line = lines_[at_];
        if (is_heading(line.text)) {
            end_run();
            run_.target = target_of_heading(line.text);
            return;
        }
        if (is_footer(line.text)) {
            if (contains_ignoring_case(line.text, "time elapsed") && !run_.rows.empty()) {
                run_.elapsed = words(line.text)[0];
            }
            return;
        }
        std::optional<PerfRow> row = read_row();
        if (!row || is_of_the_workload(*row)) {
            pass_over(line);
        } else if (!row->fault.empty()) {
            throw FileError({file_, line.number}, printable(row->fault.substr(0, 200)));
        } else if (row->event.empty()) {
            read_remark(line, *row);
        } else {
            add_row(line.number, std::move(*row));
            last_row_ = at_;
        }
    }

    const std::string& file_;
    const std::string& label_;
    const std::vector<PerfLine>& lines_;
    PerfRuns& all_;
    std::size_t& rows_;

    std::size_t at_ = 0;
    std::optional<std::size_t> last_row_; // its place in lines_
    PerfRun run_;
    std::set<std::string> times_;
    bool has_two_counters_ = false;
};

bool is_part_of(const PerfRun& part, const PerfRun& whole) {
    std::set<decltype(counter_of(whole.rows.front().row))> counters;
    for (const NumberedRow& item : whole.rows) {
        counters.insert(counter_of(item.row));
    }
    return part.rows.size() < whole.rows.size() &&
           std::ranges::all_of(
               part.rows,
               [&](const NumberedRow& item) { return counters.contains(counter_of(item.row)); });
}

/// If the last of some appended runs is short, the first may have lost its start instead, and then
/// each holds the first rows of the next.
void mark_unsure_bounds(std::vector<PerfRun>& runs) {
    for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
        end = first + 1;
        while (end < runs.size() && runs[end].repeats_the_last) {
            ++end;
        }
        if (end - first > 1 && is_part_of(runs[end - 1], runs[end - 2])) {
            for (std::size_t at = first; at < end; ++at) {
                runs[at].has_unsure_bounds = true;
            }
        }
    }
}

/// Beside perf's own output, they are the workload's.
void drop_lookalikes(PerfRuns& all) {
    const auto is_not_perfs = [](const PerfRun& run) {
        return run.target.empty() && run.elapsed.empty() &&
               std::ranges::all_of(run.rows, is_lookalike, &NumberedRow::row);
    };
    if (std::ranges::all_of(all.runs, is_not_perfs)) {
        return;
    }
    for (const PerfRun& run : all.runs) {
        if (is_not_perfs(run)) {
            std::ranges::transform(run.rows, std::back_inserter(all.other_lines),
                                   &NumberedRow::line);
        }
    }
    std::erase_if(all.runs, is_not_perfs);
}

} // namespace

PerfRuns read_perf_runs(const TextFile& file) {
    PerfRuns all;
    std::size_t rows = 0;
    for (LabelledLines& task : lines_by_label(plain_lines(file.text))) {
        task.lines = part_joined_rows(std::move(task.lines), file.name);
        RunReader(file.name, task, all, rows).read();
    }
    drop_lookalikes(all);
    mark_unsure_bounds(all.runs);
    std::ranges::sort(all.other_lines);
    const auto repeated = std::ranges::unique(all.other_lines);
    all.other_lines.erase(repeated.begin(), repeated.end());
    return all;
}

} // namespace evcheck
