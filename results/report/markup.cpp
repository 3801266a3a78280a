#include "results/report/markup.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <span>

namespace evcheck {
namespace {

bool is_line_break(std::uint32_t point) {
    return (point >= '\t' && point <= '\r') || point == 0x85 || point == 0x2028 || point == 0x2029;
}

bool is_unsafe(std::uint32_t point) {
    const auto within = [point](std::uint32_t low, std::uint32_t high) {
        return point >= low && point <= high;
    };
    return point < ' ' || within(0x7f, 0x9f) || within(0x202a, 0x202e) || within(0x2066, 0x2069) ||
           within(0xfffe, 0xffff);
}

/// Whether GitHub would make a link, a mention or a reference from the character at `at` onwards.
bool starts_autolink(std::string_view text, std::size_t at) {
    const std::string_view rest = text.substr(at);
    return rest.starts_with('@') || rest.starts_with("://") ||
           (rest.starts_with('#') && rest.size() > 1 && is_digit(rest[1])) ||
           (rest.starts_with('.') && at >= 3 &&
            equals_ignoring_case(text.substr(at - 3, 3), "www"));
}

} // namespace

std::string one_line(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c < '\x7f'; })) {
        return std::string(text);
    }
    std::string valid;
    utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid), '?');
    std::string line;
    for (auto next = valid.cbegin(); next != valid.cend();) {
        const std::uint32_t point = utf8::unchecked::next(next);
        utf8::unchecked::append(is_line_break(point) ? ' '
                                : is_unsafe(point)   ? '?'
                                                     : point,
                                std::back_inserter(line));
    }
    return line;
}

std::string markdown_text(std::string_view text) {
    const std::string line(trim(one_line(text)));
    const std::size_t after_digits = line.find_first_not_of("0123456789");
    std::string escaped;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        const char next = line[at + 1];
        const bool inside_word = at > 0 && is_alnum(line[at - 1]) && is_alnum(next);
        const bool opens_block = (at == 0 && contains("#+-=", {&c, 1})) ||
                                 (at > 0 && at == after_digits && (c == '.' || c == ')') &&
                                  (next == ' ' || next == '\0'));
        if (c == '<' || c == '>' || c == '&') {
            escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
            continue;
        }
        if (contains("\\`*[]|~$", {&c, 1}) || (c == '_' && !inside_word) || opens_block) {
            escaped += '\\';
        }
        escaped += c;
        if (starts_autolink(line, at)) {
            escaped += "&#8203;"; // a zero-width space; a backslash does not stop these
        }
    }
    return escaped;
}

std::string markdown_name(std::string_view name) {
    return is_ordinary_name(name) ? fmt::format("`{}`", name) : markdown_text(name);
}

std::string markdown_block(const std::vector<std::string>& lines) {
    std::string body;
    for (const std::string& line : lines) {
        body += one_line(line);
        body += '\n';
    }
    std::string fence = "```";
    while (contains(body, fence)) {
        fence += fence;
    }
    return fmt::format("{0}text\n{1}{0}\n", fence, body);
}

bool is_ordinary_name(std::string_view name) {
    return !name.empty() && name.front() != '-' && std::ranges::all_of(name, [](char c) {
        return is_alnum(c) || contains("_.:=/,+-", {&c, 1});
    });
}

std::string first_few(const std::vector<std::string>& items, std::size_t most) {
    if (items.size() <= most) {
        return join(items, ", ");
    }
    const auto first = std::span(items).first(most);
    return fmt::format("{} and {} more", join({first.begin(), first.end()}, ", "),
                       items.size() - most);
}

} // namespace evcheck
