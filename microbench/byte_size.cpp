#include "microbench/byte_size.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace evcheck {
namespace {

constexpr std::string_view prefixes = "KMGT";

std::optional<double> bytes_in(std::string_view unit) {
    if (unit.empty() || unit == "B") {
        return 1;
    }
    const std::size_t prefix = prefixes.find(unit.front());
    const std::string_view rest = unit.substr(1);
    if (prefix == std::string_view::npos || (!rest.empty() && rest != "B" && rest != "IB")) {
        return std::nullopt;
    }
    return std::pow(rest == "B" ? 1000.0 : 1024.0, static_cast<double>(prefix + 1));
}

} // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
    std::string upper;
    for (const char c : text) {
        upper += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    }
    upper.erase(0, upper.find_first_not_of(' '));
    upper.erase(upper.find_last_not_of(' ') + 1);
    const bool is_hex = upper.starts_with("0X");
    double number = 0;
    const auto [end, error] =
        std::from_chars(upper.data() + (is_hex ? 2 : 0), upper.data() + upper.size(), number,
                        is_hex ? std::chars_format::hex : std::chars_format::general);
    std::string_view unit(end);
    if (unit.starts_with(' ')) {
        unit.remove_prefix(1);
    }
    const std::optional<double> factor = bytes_in(unit);
    if (error != std::errc{} || !factor || !std::isfinite(number) || number < 0 ||
        number * *factor >= 0x1p63) {
        return std::nullopt;
    }
    return static_cast<std::uint64_t>(std::llround(number * *factor));
}

std::string format_size(std::uint64_t bytes) {
    if (bytes < 1024) {
        return fmt::format("{} B", bytes);
    }
    double value = static_cast<double>(bytes) / 1024;
    std::size_t prefix = 0;
    for (; value >= 1024 && prefix + 1 < prefixes.size(); ++prefix) {
        value /= 1024;
    }
    return fmt::format("{:.4g} {}iB", value, prefixes[prefix]);
}

} // namespace evcheck
