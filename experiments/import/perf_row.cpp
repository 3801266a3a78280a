#include "experiments/import/perf_row.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

bool is_one_of(std::string_view word, std::string_view list) {
    for (std::size_t start = 0; start < list.size();) {
        const std::size_t end = std::min(list.find(' ', start), list.size());
        if (equals_ignoring_case(word, list.substr(start, end - start))) {
            return true;
        }
        start = end + 1;
    }
    return false;
}

} // namespace

void split_off_pmu(PerfRow& row) {
    const std::size_t bracket = row.event.find('[');
    if (bracket != std::string::npos && row.event.ends_with(']')) {
        row.pmu = row.event.substr(bracket + 1, row.event.size() - bracket - 2);
        row.event = std::string(trim(std::string_view(row.event).substr(0, bracket)));
    }
}

bool is_value(std::string_view text) {
    return looks_like_number(text) || equals_ignoring_case(text, "<not counted>") ||
           equals_ignoring_case(text, "<not supported>");
}

std::string not_a_count(std::string_view text) {
    return fmt::format("'{}' is not a count{}", text,
                       contains_ignoring_case(text, "e+")
                           ? ": a spreadsheet may have rounded it; use perf's own file"
                           : "");
}

bool is_unit(std::string_view word) {
    return is_one_of(word, "msec ns us ms Joules Watts B Bytes KiB MiB GiB KB MB GB MHz M C");
}

bool is_cpu_scope(std::string_view word) {
    return starts_with_ignoring_case(word, "CPU") && is_integer(word.substr(3));
}

bool is_group_scope(std::string_view word) {
    const std::string_view first = word.substr(0, word.find('-'));
    return first.size() > 1 && is_one_of(first.substr(0, 1), "S N") &&
           is_integer(first.substr(1)) && is_digit(word.back()) &&
           std::ranges::all_of(word, [](char c) { return is_alnum(c) || c == '-'; });
}

bool is_thread_scope(std::string_view word) {
    const std::size_t dash = word.rfind('-');
    return dash != std::string_view::npos && dash > 0 && is_integer(word.substr(dash + 1)) &&
           !is_group_scope(word);
}

bool may_be_event(std::string_view word) {
    const auto is_letter = [](char c) { return is_alnum(c) && !is_digit(c); };
    return !word.empty() && (is_alnum(word.front()) || word.front() == '_') &&
           std::ranges::any_of(word, is_letter) &&
           (is_alnum(word.back()) || word.back() == '/' || word.back() == '_');
}

bool looks_like_event(std::string_view word) {
    const bool raw = word.size() > 2 && to_lower(word.front()) == 'r' && parse_hex(word.substr(1));
    return may_be_event(word) && !is_digit(word.front()) &&
           (word.find_first_of("/_.-:") != std::string_view::npos || raw ||
            is_one_of(word, "cycles instructions branches faults cs migrations slots"));
}

bool has_open_terms(std::string_view event) {
    // A breakpoint's length also follows a slash: mem:0x1000/8:w.
    return std::ranges::count(event, '/') % 2 != 0 && !event.starts_with("mem:");
}

} // namespace evcheck
