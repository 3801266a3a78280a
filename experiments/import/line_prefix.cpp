#include "experiments/import/line_prefix.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace evcheck {
namespace {

constexpr std::size_t longest_prefix = 160;

struct PrefixedLine {
    std::string label;
    std::size_t start = 0; // of what follows the prefix
};

/// "12:00:00", "[12:00:00.123]", "2026-03-01T12:00:00.1234567Z".
bool is_clock_time(std::string_view word) {
    constexpr std::string_view shape = "00:00:00";
    const std::size_t colon = word.find(':');
    if (colon == std::string_view::npos || colon < 2 || word.size() < colon - 2 + shape.size() ||
        word.find_first_not_of("0123456789:.,+-/_TZ[]()") != std::string_view::npos) {
        return false;
    }
    return std::ranges::equal(word.substr(colon - 2, shape.size()), shape, [](char is, char as) {
        return as == ':' ? is == ':' : is_digit(is);
    });
}

/// Seconds since 1970, with a fraction. A scaled count has only two decimals.
bool is_epoch_time(std::string_view word) {
    constexpr std::size_t digits = 10;
    return word.find('.') == digits && word.size() > digits + 3 && parse_ungrouped(word);
}

/// How many of the words are a time stamp, with whatever a log puts before it.
std::size_t stamp_words(const std::vector<std::string_view>& parts) {
    if (is_epoch_time(parts[0])) {
        return 1;
    }
    // Docker's "#12 3.456".
    if (parts.size() > 1 && parts[0].starts_with('#') && is_integer(parts[0].substr(1)) &&
        parse_ungrouped(parts[1])) {
        return 2;
    }
    const auto clock = std::ranges::find_if(parts, is_clock_time);
    if (clock == parts.end() || std::find(parts.begin(), clock, "started") != clock) {
        return 0;
    }
    return static_cast<std::size_t>(clock - parts.begin()) + 1;
}

/// The length of "0:", "node7:", "[3]", "web_1 |", "host perf[12]:" or "[1,0]<stderr>:".
std::size_t label_length(std::string_view text, const std::vector<std::string_view>& parts) {
    const auto end_of = [&](std::string_view word) {
        return static_cast<std::size_t>(word.data() - text.data()) + word.size();
    };
    if (is_clock_time(parts[0])) {
        return 0;
    }
    if (const std::size_t tag = parts[0].find(">:");
        text.starts_with('[') && tag != std::string::npos) {
        return tag + 2;
    }
    if (parts[0].ends_with(':') || (text.starts_with('[') && parts[0].ends_with(']'))) {
        return end_of(parts[0]);
    }
    return parts.size() > 1 && (parts[1] == "|" || parts[1].ends_with("]:")) ? end_of(parts[1]) : 0;
}

PrefixedLine find_prefix(std::string_view line) {
    constexpr int most_parts = 4;
    PrefixedLine found;
    std::string_view rest = line;
    for (int part = 0; part < most_parts && !rest.empty(); ++part) {
        const std::vector<std::string_view> parts = words(rest.substr(0, longest_prefix));
        if (parts.empty()) {
            break;
        }
        if (const std::size_t length = label_length(rest, parts)) {
            found.label.append(found.label.empty() ? "" : " ").append(rest.substr(0, length));
            rest = trim(rest.substr(length));
        } else if (const std::size_t count = stamp_words(parts)) {
            rest = trim({parts[count - 1].end(), rest.end()});
        } else {
            break;
        }
    }
    found.start = line.size() - rest.size();
    if (found.start == 0) {
        return found;
    }
    // The separator of -x may be ": ", and a remark after a row may hold a time.
    const std::optional<PerfRow> whole = parse_perf_row(line);
    const bool has_epoch = whole && is_epoch_time(whole->time);
    return is_clear_row(whole) && !has_epoch ? PrefixedLine{} : found;
}

/// As cat -n and editors give them.
void take_off_line_numbers(std::vector<NumberedLine>& lines) {
    const auto first_word = [](const NumberedLine& line) {
        return std::string_view(line.text).substr(0, line.text.find_first_of(" \t"));
    };
    const auto breaks_the_count = [&](const NumberedLine& line, const NumberedLine& next) {
        const auto number = parse_number(first_word(line));
        return !number || parse_number(first_word(next)) != *number + (next.number - line.number);
    };
    const auto has_more_than_a_row = [&](const NumberedLine& line) {
        return is_clear_row(
            parse_perf_row(trim(std::string_view(line.text).substr(first_word(line).size()))));
    };
    if (lines.size() > 1 && std::ranges::adjacent_find(lines, breaks_the_count) == lines.end() &&
        std::ranges::any_of(lines, has_more_than_a_row)) {
        for (NumberedLine& line : lines) {
            line.text =
                std::string(trim(std::string_view(line.text).substr(first_word(line).size())));
        }
    }
}

struct LabelUse {
    std::size_t rows = 0;
    bool has_heading = false;
};

/// A workload's "Progress:" before a row names no task, and neither do the numbers of grep -n.
std::set<std::string> labels_of_tasks(const std::vector<NumberedLine>& lines,
                                      const std::vector<PrefixedLine>& prefixes) {
    std::set<std::string> labels;
    if (std::ranges::all_of(prefixes, &std::string::empty, &PrefixedLine::label)) {
        return labels;
    }
    std::map<std::string, LabelUse> uses;
    std::set<std::string> kinds_of_row;
    for (std::size_t at = 0; at < lines.size(); ++at) {
        const std::string_view text = std::string_view(lines[at].text).substr(prefixes[at].start);
        if (is_heading(text)) {
            uses[prefixes[at].label].has_heading = true;
        } else if (const auto row = parse_perf_row(text); is_clear_row(row)) {
            ++uses[prefixes[at].label].rows;
            kinds_of_row.insert(row->time + row->scope + row->event + row->pmu);
        }
    }
    const bool all_are_labelled = uses[""].rows == 0;
    for (const auto& [label, use] : uses) {
        if (use.rows > 0 &&
            (use.has_heading || (all_are_labelled && (use.rows > 1 || kinds_of_row.size() == 1)))) {
            labels.insert(label);
        }
    }
    return labels;
}

} // namespace

std::vector<LabelledLines> lines_by_label(std::vector<NumberedLine> lines) {
    take_off_line_numbers(lines);
    std::vector<PrefixedLine> prefixes(lines.size());
    std::ranges::transform(lines, prefixes.begin(), find_prefix, &NumberedLine::text);
    const std::set<std::string> labels = labels_of_tasks(lines, prefixes);

    std::vector<LabelledLines> tasks(1);
    std::vector<bool> after_gap{true};
    std::map<std::string, std::size_t> positions{{"", 0}};
    for (std::size_t at = 0; at < lines.size(); ++at) {
        auto& [number, text] = lines[at];
        const auto& [label, start] = prefixes[at];
        const bool is_of_task = label.empty() || labels.contains(label);
        const auto [entry, is_new] = positions.try_emplace(is_of_task ? label : "", tasks.size());
        if (is_new) {
            tasks.push_back({label});
            after_gap.push_back(true);
        }
        const std::string_view rest = std::string_view(text).substr(start);
        if (is_of_task || is_footer(rest) || is_clear_row(parse_perf_row(rest))) {
            text.erase(0, start);
        }
        const bool is_empty = text.empty();
        if (!is_empty) {
            const bool follows = !after_gap[entry->second] && number <= lines[at - 1].number + 1;
            tasks[entry->second].lines.push_back({number, std::move(text), follows});
        }
        after_gap[entry->second] = is_empty;
    }
    return tasks;
}

} // namespace evcheck
