// [time] [scope [CPUs]] value [unit] event [[pmu]] [cgroup] [# metric] [( +- 1.2% )] [(50.00%)]
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"
#include "experiments/import/perf_row.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck {
namespace {

using Words = std::span<const std::string_view>;

std::size_t gap_between(std::string_view left, std::string_view right) {
    return static_cast<std::size_t>(right.data() - left.data()) - left.size();
}

std::string_view spanning(std::string_view first, std::string_view last) {
    return {first.begin(), last.end()};
}

/// Takes the percentages out of the line, wherever a remark has left them, and returns the rest.
std::string take_percentages(std::string_view line, PerfRow& row) {
    std::string rest;
    for (std::size_t sign = line.find('%'); sign != std::string_view::npos; sign = line.find('%')) {
        const std::size_t open = line.find_last_of("([", sign);
        const std::size_t close = line.find_first_not_of(' ', sign + 1);
        const bool is_bracketed = open != std::string_view::npos &&
                                  close != std::string_view::npos &&
                                  (line[close] == ')' || line[close] == ']');
        const std::string_view inside =
            is_bracketed ? trim(line.substr(open + 1, sign - open - 1)) : "";
        if (inside.starts_with("+-")) {
            row.variation = trim(inside.substr(2));
        } else if (looks_like_number(inside)) {
            row.running_percent = row.running_percent.empty() ? inside : row.running_percent;
        } else {
            rest += line.substr(0, sign + 1);
            line.remove_prefix(sign + 1);
            continue;
        }
        rest += line.substr(0, open);
        line.remove_prefix(close + 1);
    }
    return rest.append(line);
}

/// "<- local", "(too low)", "// why?", "!!": what people add to a row before they post it.
bool starts_remark(std::string_view word) {
    if (word.starts_with('(')) {
        return word.size() > 1 && !is_digit(word[1]); // else a percentage that was cut off
    }
    const bool is_ascii = static_cast<unsigned char>(word.front()) < 0x80;
    return word.starts_with("//") || word.starts_with("/*") || !is_ascii ||
           contains("<=-*!?;^", word.substr(0, 1));
}

bool starts_value(std::string_view word) {
    return looks_like_number(word) || equals_ignoring_case(word, "<not");
}

bool is_time(Words rest) {
    constexpr std::size_t nanosecond_digits = 9;
    const std::size_t mark = rest[0].find_first_of(".,");
    if (mark == std::string_view::npos || !parse_ungrouped(rest[0])) {
        return false;
    }
    const bool followed_by_row =
        rest.size() > 1 &&
        (starts_value(rest[1]) || is_cpu_scope(rest[1]) || is_group_scope(rest[1]));
    return followed_by_row || rest[0].size() - mark - 1 == nanosecond_digits;
}

Words take_scope(Words rest, PerfRow& row) {
    if (is_cpu_scope(rest[0]) || is_group_scope(rest[0])) {
        row.scope = to_upper(rest[0]);
        const bool has_cpu_count = is_group_scope(rest[0]) && rest.size() > 1 &&
                                   parse_number(rest[1]) &&
                                   (rest.size() == 2 || !looks_like_event(rest[2])) &&
                                   (rest.size() == 2 || !is_unit(rest[2]));
        row.cpus = has_cpu_count ? rest[1] : "";
        return rest.subspan(has_cpu_count ? 2 : 1);
    }
    // A thread's name has up to 15 characters, spaces included.
    for (std::size_t last = 0; last + 2 < rest.size() && last < 4 && !starts_value(rest[0]);
         ++last) {
        if (is_thread_scope(rest[last]) && starts_value(rest[last + 1]) &&
            gap_between(rest[last], rest[last + 1]) > 1) {
            row.scope = spanning(rest[0], rest[last]);
            return rest.subspan(last + 1);
        }
    }
    return rest;
}

/// Returns how many words the value has: "<not counted>" and "1 234 567,89" have several.
std::size_t take_value(Words rest, PerfRow& row) {
    if (equals_ignoring_case(rest[0], "<not") && rest.size() > 1) {
        row.value = fmt::format("<not {}", to_lower(rest[1]));
        return 2;
    }
    row.value = rest[0];
    std::size_t taken = 1;
    while (taken < rest.size() && looks_like_number(rest[taken]) &&
           gap_between(rest[taken - 1], rest[taken]) == 1) {
        row.value.append("'").append(rest[taken++]);
    }
    return taken;
}

/// Returns the words that are left over.
Words take_event(Words rest, PerfRow& row) {
    const bool unit_first =
        rest.size() > 1 &&
        (is_unit(rest[0]) ||
         (!looks_like_event(rest[0]) && contains(rest[1], "/") && looks_like_event(rest[1])));
    if (unit_first) {
        row.unit = rest[0];
        rest = rest.subspan(1);
    }
    row.event = rest[0];
    rest = rest.subspan(1);
    for (; !rest.empty(); rest = rest.subspan(1)) {
        const std::string_view word = rest[0];
        if (word != "(msec)" && starts_remark(word)) {
            return {};
        }
        if (word.starts_with('[') && word.ends_with(']')) {
            row.pmu = word.substr(1, word.size() - 2);
        } else if (word == "(msec)") { // in old versions of perf
            row.unit = "msec";
        } else if ((rest.size() == 1 || starts_remark(rest[1])) && !word.starts_with('(') &&
                   !word.starts_with('[')) {
            row.cgroup = word;
        } else {
            break;
        }
    }
    return rest;
}

bool names_a_pmu(std::string_view word) {
    return looks_like_event(word) && word.ends_with('/') && !contains(word, "//");
}

} // namespace

std::optional<PerfRow> parse_text_row(std::string_view line) {
    PerfRow row;
    const std::string body = take_percentages(trim(line), row);
    const std::vector<std::string_view> all =
        words(std::string_view(body).substr(0, body.find('#')));
    Words rest = all;
    if (!rest.empty() && is_time(rest)) {
        row.time = rest[0];
        rest = rest.subspan(1);
    }
    rest = rest.empty() ? rest : take_scope(rest, row);
    const bool has_percentage = !row.running_percent.empty() || !row.variation.empty();
    if (rest.empty() && (has_percentage || contains(body, "#"))) {
        return row;
    }
    // perf names a group of metrics in the place of a count: "TopdownL1 (cpu_atom)  # 45.0 %".
    if (!rest.empty() && rest[0].starts_with("Topdown") && contains(body, "#")) {
        return PerfRow{};
    }

    // Without these, the line may be prose that happens to start with a number.
    const bool surely_row =
        !row.time.empty() || (!row.scope.empty() && !rest.empty() &&
                              (starts_value(rest[0]) || names_a_pmu(rest.back())));
    const auto refuse = [&](std::string cause, bool clearly_row) -> std::optional<PerfRow> {
        row.fault = std::move(cause);
        return surely_row || clearly_row ? std::optional(row) : std::nullopt;
    };
    if (rest.empty()) {
        return refuse("the row ends before its count", !row.scope.empty() && all.size() > 1);
    }
    const std::size_t value_words = take_value(rest, row);
    const std::string_view value_end = rest[value_words - 1];
    rest = rest.subspan(value_words);
    const bool unit_and_event = rest.size() > 1 && is_unit(rest[0]) && looks_like_event(rest[1]);
    if (!is_value(row.value)) {
        const bool event_follows =
            unit_and_event || (!rest.empty() && looks_like_event(rest[0]) &&
                               (names_a_pmu(rest[0]) || gap_between(value_end, rest[0]) > 2));
        const bool has_digits =
            std::ranges::any_of(row.value, is_digit) && !row.value.ends_with(':');
        return refuse(not_a_count(row.value), event_follows && has_digits && rest.size() <= 3);
    }
    if (rest.empty() || (rest.size() == 1 && is_unit(rest[0]))) {
        return refuse("the row ends before its event's name", true);
    }

    const bool aligned = gap_between(value_end, rest[0]) > 1;
    const Words left_over = take_event(rest, row);
    const bool marked = has_percentage || contains(body, "#") || row.value.starts_with('<') ||
                        names_a_pmu(row.event) || unit_and_event;
    if (!may_be_event(row.event) || has_open_terms(row.event)) {
        return refuse(fmt::format("'{}' is not a whole event name", row.event),
                      looks_like_event(row.event.substr(0, row.event.find('/'))) ||
                          row.event.starts_with("cpu/"));
    }
    if (!left_over.empty()) {
        return refuse(fmt::format("'{}' after the event is not understood", left_over[0]),
                      names_a_pmu(row.event) || (aligned && looks_like_event(row.event)));
    }
    const bool plausible = aligned || (looks_like_event(row.event) && row.cgroup.empty());
    return surely_row || marked || plausible ? std::optional(row) : std::nullopt;
}

} // namespace evcheck
