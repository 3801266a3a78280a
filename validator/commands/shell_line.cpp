#include "validator/commands/shell_line.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view operators = "|&;<>";

bool is_one_of(char c, std::string_view set) {
    return set.find(c) != std::string_view::npos;
}

/// The length of the quotation or substitution that `text` starts with.
std::size_t enclosed_length(std::string_view text) {
    const bool substitution = text.starts_with("$(");
    const char close = substitution ? ')' : text.front();
    unsigned depth = 1;
    for (std::size_t at = substitution ? 2 : 1; at < text.size(); ++at) {
        if (text[at] == '\\' && close != '\'') {
            ++at;
        } else if (substitution && text[at] == '(') {
            ++depth;
        } else if (text[at] == close && --depth == 0) {
            return at + 1;
        }
    }
    throw UsageError(
        fmt::format("the command line lacks a closing {} for: {}", close, printable(text)));
}

std::string unquote(std::string_view quoted) {
    const std::string_view inner = quoted.substr(1, quoted.size() - 2);
    if (quoted.front() == '\'') {
        return std::string(inner);
    }
    std::string value;
    for (std::size_t at = 0; at < inner.size(); ++at) {
        if (inner[at] == '\\' && at + 1 < inner.size() && is_one_of(inner[at + 1], "\"\\$`")) {
            ++at;
        }
        value += inner[at];
    }
    return replace_all(value, "\\\n", "");
}

std::size_t continuation_length(std::string_view text) {
    return text.starts_with("\\\n") ? 2 : (text.starts_with("\\\r\n") ? 3 : 0);
}

/// Takes one word off the front of `text`.
ShellWord take_word(std::string_view& text) {
    ShellWord word;
    while (!text.empty() && !is_one_of(text.front(), blanks) &&
           !is_one_of(text.front(), operators)) {
        std::size_t length = 1;
        if (const std::size_t skipped = continuation_length(text); skipped != 0) {
            text.remove_prefix(skipped);
            continue;
        }
        if (is_one_of(text.front(), "'\"")) {
            length = enclosed_length(text);
            word.value += unquote(text.substr(0, length));
        } else if (text.starts_with("$(") || text.front() == '`') {
            length = enclosed_length(text);
            word.value += text.substr(0, length);
        } else {
            length = text.front() == '\\' && text.size() > 1 ? 2 : 1;
            word.value += text[length - 1];
        }
        word.written += text.substr(0, length);
        text.remove_prefix(length);
    }
    return word;
}

bool starts_with_operator(std::string_view text) {
    const bool numbered = text.size() > 1 && is_digit(text[0]) && is_one_of(text[1], "<>");
    return numbered || is_one_of(text.front(), operators);
}

} // namespace

ShellLine split_shell_line(std::string_view text, bool (*is_last_command)(std::string_view)) {
    std::string_view rest = trim(text);
    if (rest.starts_with("$ ") || rest.starts_with("# ")) {
        rest = trim(rest.substr(2)); // the prompt came along
    }
    ShellLine line;
    bool in_last_command = false;
    for (; !rest.empty(); rest = trim(rest)) {
        if (in_last_command && (starts_with_operator(rest) || rest.front() == '#')) {
            line.tail = rest;
            break;
        }
        if (const std::size_t skipped = continuation_length(rest); skipped != 0) {
            rest.remove_prefix(skipped);
        } else if (is_one_of(rest.front(), operators)) {
            const std::size_t length = std::min(rest.find_first_not_of(operators), rest.size());
            const std::string symbol(rest.substr(0, length));
            line.words.push_back({symbol, symbol});
            rest.remove_prefix(length);
        } else {
            line.words.push_back(take_word(rest));
            in_last_command = in_last_command || is_last_command(line.words.back().value);
        }
    }
    return line;
}

ShellWord plain_word(std::string_view value) {
    return {std::string(value), shell_quote(value)};
}

} // namespace evcheck::commands
