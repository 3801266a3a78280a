// String and number helpers. All work on ASCII and ignore the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr char to_upper(char c) {
    return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}
constexpr char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
constexpr bool is_alnum(char c) {
    return is_digit(c) || (to_upper(c) >= 'A' && to_upper(c) <= 'Z');
}

std::string to_upper(std::string_view text);
std::string to_lower(std::string_view text);
bool contains_ignoring_case(std::string_view text, std::string_view part);

// The next few are defined here because the loaders call them for every field of every entry.

constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
    if (a.size() != b.size()) {
        return false;
    }
    std::size_t same = 0;
    while (same < a.size() && to_upper(a[same]) == to_upper(b[same])) {
        ++same;
    }
    return same == a.size();
}

constexpr bool starts_with_ignoring_case(std::string_view text, std::string_view prefix) {
    return equals_ignoring_case(text.substr(0, prefix.size()), prefix);
}

constexpr bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

constexpr std::string_view trim(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

/// Quicker than find_first_of(), which calls memchr() for each character of the text.
constexpr bool is_one_of(char c, std::string_view set) {
    std::size_t at = 0;
    while (at < set.size() && set[at] != c) {
        ++at;
    }
    return at < set.size();
}

/// All of the text up to its first character that is in `set`.
constexpr std::string_view before_any_of(std::string_view text, std::string_view set) {
    for (const char c : set) {
        text = text.substr(0, text.find(c));
    }
    return text;
}

/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The non-empty pieces between runs of any of the separators.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = " \t\r\n");
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Decimal, or hexadecimal after "0x" or "0X"; spaces around it are allowed.
std::optional<std::uint64_t> parse_number(std::string_view text);
/// Hexadecimal, with or without "0x".
std::optional<std::uint64_t> parse_hex(std::string_view text);
/// The numbers of a list such as "0-3,8". Nothing if it is malformed or passes 65535.
std::optional<std::vector<unsigned>> parse_number_list(std::string_view text);
/// "0-3,8" for ascending numbers.
std::string format_number_list(const std::vector<unsigned>& numbers);
/// "0x1b7".
std::string hex(std::uint64_t value);
/// "1 event", "2 events".
std::string counted(std::size_t count, std::string_view noun);

/// Control characters become '?', so that a table's text cannot steer a terminal.
std::string printable(std::string_view text);
/// Breaks at spaces. The first line starts with `lead`, later ones with as many spaces; each ends
/// in a newline.
std::string wrap(std::string_view text, std::string_view lead = "", std::size_t width = 80);
/// Quoted for a POSIX shell, if it needs to be.
std::string shell_quote(std::string_view word);

/// '*' and '?' wildcards over the whole text, ignoring case.
bool glob_matches(std::string_view pattern, std::string_view text);
std::size_t edit_distance(std::string_view a, std::string_view b);
/// The candidates that `wanted` may be a misspelling of, nearest first.
std::vector<std::string> nearest_names(std::string_view wanted,
                                       const std::vector<std::string>& candidates,
                                       std::size_t most = 5);

} // namespace evcheck
