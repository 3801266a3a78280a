#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace evcheck {
namespace {

constexpr std::size_t usual_pieces = 8;

bool same_letter(char a, char b) {
    return to_upper(a) == to_upper(b);
}

template <int Base>
std::optional<std::uint64_t> parse_digits(std::string_view digits) {
    std::uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.begin(), end, value, Base);
    if (error != std::errc{} || stop != end) {
        return std::nullopt;
    }
    return value;
}

} // namespace

std::string to_upper(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        c = to_upper(c);
    }
    return result;
}

std::string to_lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        c = to_lower(c);
    }
    return result;
}

bool contains_ignoring_case(std::string_view text, std::string_view part) {
    return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(),
                                       same_letter) != text.end();
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    pieces.reserve(usual_pieces);
    for (;;) {
        const std::size_t end = text.find(separator);
        pieces.push_back(trim(text.substr(0, end)));
        if (end == std::string_view::npos) {
            return pieces;
        }
        text.remove_prefix(end + 1);
    }
}

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    pieces.reserve(usual_pieces);
    std::array<bool, 256> separates{};
    for (const char c : separators) {
        separates[static_cast<unsigned char>(c)] = true;
    }
    for (std::size_t start = 0; start < text.size();) {
        std::size_t end = start;
        while (end < text.size() && !separates[static_cast<unsigned char>(text[end])]) {
            ++end;
        }
        if (end > start) {
            pieces.push_back(text.substr(start, end - start));
        }
        start = end + 1;
    }
    return pieces;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string result;
    for (const std::string& part : parts) {
        if (&part != parts.data()) {
            result += separator;
        }
        result += part;
    }
    return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (std::size_t at = text.find(from); at != std::string_view::npos && !from.empty();
         at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
    text = trim(text);
    return starts_with_ignoring_case(text, "0x") ? parse_digits<16>(text.substr(2))
                                                 : parse_digits<10>(text);
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
    text = trim(text);
    return parse_digits<16>(starts_with_ignoring_case(text, "0x") ? text.substr(2) : text);
}

std::optional<std::vector<unsigned>> parse_number_list(std::string_view text) {
    constexpr std::uint64_t largest = 65535;
    std::vector<unsigned> numbers;
    for (const std::string_view range : split(text, ',')) {
        const std::size_t dash = range.find('-');
        const auto first = parse_number(range.substr(0, dash));
        const auto last =
            dash == std::string_view::npos ? first : parse_number(range.substr(dash + 1));
        if (!first || !last || *first > *last || *last > largest || numbers.size() > largest) {
            return std::nullopt;
        }
        for (std::uint64_t number = *first; number <= *last; ++number) {
            numbers.push_back(static_cast<unsigned>(number));
        }
    }
    return numbers;
}

std::string format_number_list(const std::vector<unsigned>& numbers) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0; first < numbers.size();) {
        std::size_t last = first;
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) {
            ++last;
        }
        ranges.push_back(first == last ? std::to_string(numbers[first])
                                       : fmt::format("{}-{}", numbers[first], numbers[last]));
        first = last + 1;
    }
    return join(ranges, ",");
}

std::string hex(std::uint64_t value) {
    return fmt::format("{:#x}", value);
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
    std::string result(text);
    for (std::size_t at = 0; at < result.size(); ++at) {
        char& c = result[at];
        if (c == '\t' || c == '\n') {
            c = ' ';
        } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
            c = '?';
        } else if (c == '\xc2' && (static_cast<unsigned char>(result[at + 1]) & 0xe0U) == 0x80) {
            c = result[at + 1] = '?'; // U+0080 to U+009F, of which U+009B starts a command
        }
    }
    return result;
}

std::string wrap(std::string_view text, std::string_view lead, std::size_t width) {
    std::string result(lead);
    std::size_t column = lead.size();
    for (const std::string_view word : words(text)) {
        if (column > lead.size()) {
            const bool fits = column + 1 + word.size() <= width;
            result += fits ? " " : '\n' + std::string(lead.size(), ' ');
            column = fits ? column + 1 : lead.size();
        }
        result += word;
        column += word.size();
    }
    return result + '\n';
}

std::string shell_quote(std::string_view word) {
    const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
        return is_alnum(c) || is_one_of(c, "_-+=/.,:@%");
    });
    return plain ? std::string(word) : '\'' + replace_all(word, "'", "'\\''") + '\'';
}

bool glob_matches(std::string_view pattern, std::string_view text) {
    // Most texts fail at the plain start or end of the pattern.
    const auto is_wild = [](char c) { return is_one_of(c, "*?"); };
    const std::string_view end(std::find_if(pattern.rbegin(), pattern.rend(), is_wild).base(),
                               pattern.end());
    if (!starts_with_ignoring_case(text, before_any_of(pattern, "*?")) ||
        end.size() > text.size() ||
        !equals_ignoring_case(text.substr(text.size() - end.size()), end)) {
        return false;
    }
    // Descriptions hold brackets and backslashes, so a pattern takes them as they are.
    return ::fnmatch(replace_all(pattern, "[", "[[]").c_str(), std::string(text).c_str(),
                     FNM_CASEFOLD | FNM_NOESCAPE) == 0;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t substitute = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({substitute, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

std::vector<std::string> nearest_names(std::string_view wanted,
                                       const std::vector<std::string>& candidates,
                                       std::size_t most) {
    const auto plain = [](std::string_view name) {
        std::string letters = to_upper(name);
        std::erase_if(letters, [](char c) { return !is_alnum(c); });
        return letters;
    };
    const std::string target = plain(wanted.substr(0, 200));
    const std::size_t limit = std::max<std::size_t>(2, target.size() / 3);
    struct Ranked {
        std::size_t distance;
        std::string letters;
        const std::string* name;
    };
    std::vector<Ranked> ranked;
    for (const std::string& candidate : candidates) {
        std::string letters = plain(candidate);
        const std::size_t distance = edit_distance(target, letters);
        if (distance <= limit || (target.size() > 3 && contains(letters, target))) {
            ranked.push_back({distance, std::move(letters), &candidate});
        }
    }
    std::ranges::stable_sort(ranked, {}, &Ranked::distance);
    std::vector<std::string> names;
    std::vector<std::string_view> seen;
    for (const Ranked& entry : ranked) {
        if (names.size() < most && std::ranges::find(seen, entry.letters) == seen.end()) {
            seen.emplace_back(entry.letters);
            names.push_back(*entry.name);
        }
    }
    return names;
}

} // namespace evcheck
