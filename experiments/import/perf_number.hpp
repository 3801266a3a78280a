// Numbers as perf prints them, under any locale.
#pragma once

#include <optional>
#include <string_view>

namespace evcheck {

/// Digits only.
bool is_integer(std::string_view text);

/// Digits, perhaps with '.', ',' or an apostrophe between them.
bool looks_like_number(std::string_view text);

/// The number's decimal mark, if it has one that cannot be a thousands separator.
std::optional<char> evident_decimal_mark(std::string_view text);

/// Whether it has the shape of "1,234" or "1.234", which locales read differently.
bool depends_on_locale(std::string_view text);

/// `decimal_mark` matters only if depends_on_locale(). Nothing if the digits are grouped as no
/// locale groups them.
std::optional<double> parse_perf_number(std::string_view text, char decimal_mark);

/// A number that is never grouped, such as a time or a percentage.
std::optional<double> parse_ungrouped(std::string_view text);

} // namespace evcheck
