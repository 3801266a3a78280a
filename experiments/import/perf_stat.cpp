#include "experiments/import/perf_stat.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/mail_text.hpp"
#include "experiments/import/perf_number.hpp"
#include "experiments/import/perf_row.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

struct NumberedRow {
    unsigned line = 0;
    PerfRow row;
};

/// The output of one run of perf.
struct Block {
    std::vector<NumberedRow> rows;
    std::set<std::string> times;
    std::string elapsed;
};

bool is_heading(std::string_view line) {
    return contains_ignoring_case(line, "Performance counter stats for") ||
           starts_with_ignoring_case(line, "# started on");
}

bool is_footer(std::string_view line) {
    const std::vector<std::string_view> parts = words(line);
    return parts.size() > 2 && looks_like_number(parts[0]) &&
           (equals_ignoring_case(parts[1], "seconds") ||
            (parts[1] == "+-" && contains_ignoring_case(line, "seconds")));
}

/// Starts as a row does and holds an event with terms, or has the end of a row of CSV.
bool resembles_row(std::string_view line) {
    const std::vector<std::string_view> parts = words(line, " \t,;|");
    const bool starts_so = !parts.empty() && (is_value(parts[0]) || is_cpu_scope(parts[0]) ||
                                              is_group_scope(parts[0]));
    const bool has_terms =
        std::ranges::count(line, '/') >= 2 &&
        std::ranges::any_of(parts, [](std::string_view part) { return part.ends_with('/'); });
    return (starts_so && has_terms) || contains(line, ",100.00,") || contains(line, ";100.00;") ||
           contains(line, ";100,00;");
}

std::optional<PerfRow> parse_row(std::string_view line) {
    if (const std::size_t brace = line.find_first_not_of("[, ");
        brace != std::string_view::npos && line[brace] == '{') {
        return parse_json_row(line.substr(brace));
    }
    std::optional<PerfRow> row = parse_csv_row(line);
    return row ? row : parse_text_row(line);
}

class BlockReader {
public:
    explicit BlockReader(const TextFile& file) : file_(file), lines_(plain_lines(file.text)) {
        for (; at_ < lines_.size(); ++at_) {
            read_line();
        }
        std::erase_if(blocks, [](const Block& block) { return block.rows.empty(); });
    }

    std::vector<Block> blocks{1};
    std::vector<unsigned> prose;

private:
    void start_block() {
        if (!blocks.back().rows.empty()) {
            blocks.emplace_back();
        }
    }

    /// A mailer or a JSON formatter may have broken the row over several lines.
    std::optional<PerfRow> read_row() {
        constexpr std::size_t most_json_lines = 24;
        std::string text = lines_[at_].text;
        if (text.starts_with('{') || text.starts_with("[{")) {
            std::size_t last = at_;
            while (!contains(text, "}") && last + 1 < lines_.size() &&
                   last - at_ < most_json_lines && !lines_[last + 1].text.starts_with('{')) {
                text.append(" ").append(lines_[++last].text);
            }
            std::optional<PerfRow> row = parse_row(text);
            at_ = row ? last : at_;
            return row;
        }
        std::optional<PerfRow> row = parse_row(text);
        if (!row || row->fault.empty() || at_ + 1 == lines_.size()) {
            return row;
        }
        const std::optional<PerfRow> next = parse_row(lines_[at_ + 1].text);
        const bool ends_early = row->event.empty() || has_open_terms(row->event);
        if (ends_early && (!next || row->value.empty())) {
            text.append(row->event.empty() ? "  " : "").append(lines_[at_ + 1].text);
            if (std::optional<PerfRow> whole = parse_row(text); whole && whole->fault.empty()) {
                ++at_;
                return whole;
            }
        }
        return row;
    }

    bool is_among_rows() const {
        const bool has_next =
            at_ + 1 < lines_.size() && lines_[at_ + 1].number == lines_[at_].number + 1;
        return lines_[at_].number == last_row_line_ + 1 ||
               (has_next &&
                (resembles_row(lines_[at_ + 1].text) || parse_row(lines_[at_ + 1].text)));
    }

    void add_to_last_row(const PerfRow& more) {
        if (blocks.back().rows.empty()) {
            return;
        }
        PerfRow& row = blocks.back().rows.back().row;
        if (row.running_percent.empty()) {
            row.running_percent = more.running_percent;
        }
        if (row.variation.empty()) {
            row.variation = more.variation;
        }
    }

    /// What a mailer moved to a line of its own: "[uncore_imc_0]", "insn per cycle  (50.00%)".
    bool read_tail(std::string_view line) {
        if (blocks.back().rows.empty() || lines_[at_].number != last_row_line_ + 1) {
            return false;
        }
        const std::size_t close = line.find(']');
        const bool names_pmu =
            (line.starts_with("[uncore") || line.starts_with("[cpu") || line.starts_with("[amd")) &&
            close != std::string_view::npos;
        if (names_pmu) {
            blocks.back().rows.back().row.pmu = line.substr(1, close - 1);
        }
        const std::optional<PerfRow> more = parse_text_row("# " + std::string(line));
        add_to_last_row(*more);
        return names_pmu || !more->running_percent.empty() || !more->variation.empty();
    }

    void add_row(unsigned line, PerfRow row) {
        if (!blocks.back().rows.empty()) {
            const std::string& before = blocks.back().rows.back().row.time;
            // Time also goes back where someone sorted the rows by event, but then to a known time.
            const bool restarts = parse_ungrouped(row.time) < parse_ungrouped(before) &&
                                  !blocks.back().times.contains(row.time);
            if (!blocks.back().elapsed.empty() || restarts || before.empty() != row.time.empty()) {
                start_block();
            }
        }
        if (++rows_ > max_perf_rows) {
            throw FileError(
                {file_.name, line},
                fmt::format("beyond the limit of {} rows; split the file", max_perf_rows));
        }
        blocks.back().times.insert(row.time);
        blocks.back().rows.push_back({line, std::move(row)});
    }

    void read_line() {
        const unsigned number = lines_[at_].number;
        const std::string& line = lines_[at_].text;
        if (is_heading(line)) {
            start_block();
            return;
        }
        if (is_footer(line)) {
            if (contains_ignoring_case(line, "elapsed") && !blocks.back().rows.empty()) {
                blocks.back().elapsed = words(line)[0];
            }
            return;
        }
        std::optional<PerfRow> row = read_row();
        // A lone number is a damaged row only among rows.
        const bool stray_number = row && row->event.empty() && row->time.empty() &&
                                  row->scope.empty() && is_value(row->value) &&
                                  number != last_row_line_ + 1;
        if (!row || stray_number) {
            if (is_among_rows() && resembles_row(line)) {
                throw FileError({file_.name, number},
                                "the line looks like a row of counts, and cannot be read as one");
            }
            if (!read_tail(line) && line != "[" && line != "]") {
                prose.push_back(number);
            }
            return;
        }
        if (!row->fault.empty()) {
            throw FileError({file_.name, number}, printable(row->fault.substr(0, 200)));
        }
        if (!row->event.empty()) {
            add_row(number, std::move(*row));
        } else if (last_row_line_ + 1 == number) {
            add_to_last_row(*row);
        } else {
            return;
        }
        last_row_line_ = lines_[at_].number;
    }

    const TextFile& file_;
    std::vector<NumberedLine> lines_;
    std::size_t at_ = 0;
    std::size_t rows_ = 0;
    unsigned last_row_line_ = ~0U - 1;
};

/// The block's decimal mark, if its numbers agree on one. Interval times do not follow the locale.
std::optional<char> decimal_mark_of(const Block& block) {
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
    consider(block.elapsed);
    for (const auto& [line, row] : block.rows) {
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
    count.time = parse_ungrouped(row.time);
    count.running_ns = parse_number(row.running_ns);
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
    return fmt::format("Passed over {} without counts: {}.", counted(lines.size(), "line"), list);
}

} // namespace

std::vector<Result> import_perf_stat(const TextFile& file) {
    constexpr std::size_t most_lines = 10 * max_perf_rows;
    if (static_cast<std::size_t>(std::ranges::count_if(
            file.text, [](char c) { return c == '\n' || c == '{'; })) > most_lines) {
        throw FileError({file.name},
                        fmt::format("beyond the limit of {} lines; split the file", most_lines));
    }
    const BlockReader reader(file);
    if (reader.blocks.empty()) {
        throw NoPerfCounts(
            {file.name, reader.prose.empty() ? 1 : reader.prose.front()},
            "no counts: this is neither a saved result nor output of 'perf stat' with "
            "a count and an event on a line");
    }
    std::vector<Result> results;
    for (const Block& block : reader.blocks) {
        Result& result = results.emplace_back();
        result.file = file.name;
        result.elapsed_seconds = parse_ungrouped(block.elapsed);
        const std::optional<char> mark = decimal_mark_of(block);
        result.counts.reserve(block.rows.size());
        for (const auto& [line, row] : block.rows) {
            result.counts.push_back(count_of(row, mark, {file.name, line}));
        }
    }
    if (!reader.prose.empty()) {
        results.front().notes.push_back(prose_note(reader.prose));
    }
    return results;
}

} // namespace evcheck
