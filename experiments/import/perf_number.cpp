#include "experiments/import/perf_number.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>
#include <charconv>

namespace evcheck {
namespace {

constexpr std::string_view number_marks = ".,'";
constexpr std::size_t most_digits = 20; // of a 64-bit counter

/// Threes, or twos before the last three as in India.
bool is_well_grouped(std::string_view whole) {
    const std::size_t first = whole.find_first_of(number_marks);
    if (first == std::string_view::npos) {
        return true;
    }
    const std::vector<std::string_view> groups = split(whole, whole[first]);
    const std::size_t inner = groups.size() > 2 && groups[1].size() == 2 ? 2 : 3;
    for (std::size_t index = 1; index < groups.size(); ++index) {
        if (groups[index].size() != (index + 1 == groups.size() ? 3 : inner) ||
            !std::ranges::all_of(groups[index], is_digit)) {
            return false;
        }
    }
    return first <= inner && whole.front() != '0';
}

std::optional<double> assemble(std::string_view whole, std::string_view fraction) {
    std::string digits;
    std::ranges::copy_if(whole, std::back_inserter(digits), is_digit);
    if (digits.size() > most_digits) {
        return std::nullopt;
    }
    digits.append(".").append(fraction).append("0");
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} ? std::optional(value) : std::nullopt;
}

} // namespace

bool is_integer(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool looks_like_number(std::string_view text) {
    return !text.empty() && is_digit(text.front()) && is_digit(text.back()) &&
           text.find_first_not_of("0123456789.,'") == std::string_view::npos;
}

bool depends_on_locale(std::string_view text) {
    const std::size_t at = text.find_first_of(number_marks);
    return looks_like_number(text) && at != std::string_view::npos && text[at] != '\'' &&
           at + 4 == text.size() && is_well_grouped(text);
}

std::optional<char> evident_decimal_mark(std::string_view text) {
    const std::size_t last = text.find_last_of(number_marks);
    if (!looks_like_number(text) || last == std::string_view::npos || text[last] == '\'' ||
        text.find(text[last]) != last || depends_on_locale(text)) {
        return std::nullopt;
    }
    return text[last];
}

std::optional<double> parse_perf_number(std::string_view text, char decimal_mark) {
    if (!looks_like_number(text)) {
        return std::nullopt;
    }
    const std::optional<char> mark =
        depends_on_locale(text) ? decimal_mark : evident_decimal_mark(text);
    const std::size_t at = mark ? text.find(*mark) : std::string_view::npos;
    const std::string_view whole = text.substr(0, at);
    if (!is_well_grouped(whole)) {
        return std::nullopt;
    }
    return assemble(whole, at == std::string_view::npos ? "" : text.substr(at + 1));
}

std::optional<double> parse_ungrouped(std::string_view text) {
    const std::size_t at = text.find_first_of(number_marks);
    if (!looks_like_number(text) || at != text.find_last_of(number_marks)) {
        return std::nullopt;
    }
    return assemble(text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1));
}

} // namespace evcheck
