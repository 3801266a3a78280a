#include "experiments/import/perf_line.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::string_view text_heading = "performance counter stats for";

bool may_start_row(std::string_view line, std::size_t at) {
    const char before = line[at - 1];
    if (line[at] == ' ' || line[at] == '\t') {
        return false;
    }
    if (before == ' ' || before == '\t') {
        // One blank between digits groups thousands in some locales.
        return at < 2 || before == '\t' || !is_digit(line[at - 2]) || !is_digit(line[at]);
    }
    return line[at] == '{' || (line[at] != '.' && line.substr(0, at).ends_with("..."));
}

/// Prose, too, has numbers before names; only perf's own layout shows that a row starts here.
bool shows_its_start(const PerfRow& row, std::string_view before) {
    return is_interval_time(row.time) || is_cpu_scope(row.scope) || is_group_scope(row.scope) ||
           !row.running_ns.empty() || before.ends_with("  ") || before.ends_with('\t') ||
           (has_whole_terms(row.event) && std::ranges::none_of(before, is_alnum));
}

} // namespace

bool is_heading(std::string_view line) {
    return contains_ignoring_case(line, text_heading) ||
           contains_ignoring_case(line, "# started on");
}

std::string target_of_heading(std::string_view line) {
    constexpr std::size_t longest = 200;
    const std::size_t at = to_lower(line).find(text_heading);
    if (at == std::string::npos) {
        return "";
    }
    std::string_view target = trim(line.substr(at + text_heading.size()));
    if (target.ends_with("runs):")) {
        target = trim(target.substr(0, target.rfind('(')));
    }
    target.remove_suffix(target.ends_with(':') ? 1 : 0);
    return target.size() > longest ? "a long command" : std::string(target);
}

bool is_footer(std::string_view line) {
    const std::vector<std::string_view> parts = words(line);
    return parts.size() > 2 && looks_like_number(parts[0]) &&
           (equals_ignoring_case(parts[1], "seconds") ||
            (parts[1] == "+-" && contains_ignoring_case(line, "seconds")));
}

bool is_interval_time(std::string_view word) {
    constexpr std::size_t decimals = 9;
    return word.size() > decimals + 1 && word.find_first_of(".,") == word.size() - decimals - 1 &&
           parse_ungrouped(word);
}

bool has_whole_terms(std::string_view word) {
    constexpr std::size_t most_modifiers = 6;
    const std::size_t last = word.rfind('/');
    return std::ranges::count(word, '/') == 2 && may_be_event(word) && !contains(word, "//") &&
           word.size() - last <= most_modifiers + 1 &&
           word.find_first_not_of("ukhpPGHSDIWeb", last + 1) == std::string_view::npos;
}

std::optional<PerfRow> parse_perf_row(std::string_view line) {
    if (line.size() > longest_perf_row) {
        return std::nullopt;
    }
    if (const std::size_t brace = line.find_first_not_of("[, ");
        brace != std::string_view::npos && line[brace] == '{') {
        return parse_json_row(line.substr(brace));
    }
    std::optional<PerfRow> row = parse_csv_row(line);
    return row ? row : parse_text_row(line);
}

bool is_clear_row(const std::optional<PerfRow>& row) {
    return row && row->fault.empty() && !row->event.empty() &&
           (is_interval_time(row->time) || !row->running_percent.empty() || !row->may_be_grouped ||
            row->value.starts_with('<') || looks_like_event(row->event));
}

std::optional<PerfRow> row_after_other_text(std::string_view line) {
    constexpr std::size_t most_tries = 24;
    // With perf's own start, it is a damaged row.
    const std::string_view first = line.substr(0, line.find_first_of(" \t,;|"));
    const bool starts_csv = is_value(first) && line.substr(first.size()).find_first_of(";|") == 0;
    if (is_cpu_scope(first) || is_group_scope(first) || starts_csv) {
        return std::nullopt;
    }
    std::size_t tries = 0;
    for (std::size_t at = 1; at < line.size() && tries < most_tries; ++at) {
        const bool starts_so = is_digit(line[at]) || contains("{<SNC", line.substr(at, 1));
        if (!starts_so || !may_start_row(line, at)) {
            continue;
        }
        ++tries;
        std::optional<PerfRow> row = parse_perf_row(line.substr(at));
        if (is_clear_row(row) && (line[at] == '{' || shows_its_start(*row, line.substr(0, at)))) {
            return row;
        }
        // What follows would be this row without its time or its scope.
        if (row && (is_interval_time(row->time) || !row->scope.empty())) {
            break;
        }
    }
    return std::nullopt;
}

bool resembles_row(std::string_view line) {
    const std::vector<std::string_view> parts = words(line, " \t,;|");
    const bool starts_so = !parts.empty() && (is_value(parts[0]) || is_cpu_scope(parts[0]) ||
                                              is_group_scope(parts[0]));
    const bool has_terms =
        std::ranges::count(line, '/') >= 2 && std::ranges::any_of(parts, [](std::string_view part) {
            return part.ends_with('/') && !part.starts_with('/') && !part.starts_with('.');
        });
    const bool has_names = std::ranges::any_of(parts, looks_like_event);
    return (starts_so && has_terms) ||
           (has_names && (contains(line, ",100.00,") || contains(line, ";100.00;") ||
                          contains(line, ";100,00;")));
}

} // namespace evcheck
