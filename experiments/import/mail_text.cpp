#include "experiments/import/mail_text.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace evcheck {
namespace {

// No-break space, narrow no-break space, thin space and right single quotation mark.
constexpr std::array<std::string_view, 4> typographic{"\u00a0", "\u202f", "\u2009", "\u2019"};

std::string decode_quoted_printable(std::string_view line) {
    std::string decoded;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const auto code = line[at] == '=' && at + 2 < line.size()
                              ? parse_hex(line.substr(at + 1, 2))
                              : std::nullopt;
        decoded += code ? static_cast<char>(*code) : line[at];
        at += code ? 2 : 0;
    }
    return decoded;
}

/// Without colours and other escape sequences, and without the echo of Ctrl-C, Ctrl-\ and Ctrl-Z.
std::string without_terminal_marks(std::string_view line) {
    while (line.starts_with("^C") || line.starts_with("^\\") || line.starts_with("^Z")) {
        line.remove_prefix(2);
    }
    std::string plain;
    for (std::size_t at = line.find("\x1b["); at != std::string::npos; at = line.find("\x1b[")) {
        plain += line.substr(0, at);
        line.remove_prefix(
            std::min(line.find_first_not_of("0123456789;?", at + 2), line.size() - 1) + 1);
    }
    return plain.append(line);
}

std::string with_plain_separators(std::string_view line) {
    std::string plain;
    while (!line.empty()) {
        std::size_t length = 0;
        for (const std::string_view mark : typographic) {
            length = line.starts_with(mark) ? mark.size() : length;
        }
        if (length == 0) {
            plain += line.front();
            line.remove_prefix(1);
            continue;
        }
        line.remove_prefix(length);
        const bool in_number =
            !plain.empty() && is_digit(plain.back()) && !line.empty() && is_digit(line.front());
        plain += in_number ? '\'' : ' ';
    }
    return plain;
}

std::string_view without_quote_marks(std::string_view line) {
    line = trim(line);
    while (line.starts_with('>') || line.starts_with("| ") || line.starts_with("* ")) {
        line = trim(line.substr(1));
    }
    return line;
}

/// Up to the line's end, or to the end of one of several rows of JSON on a line, as 'jq -sc' writes
/// them. Counts the lines in `number`.
std::string_view take_line(std::string_view& text, unsigned& number) {
    std::size_t end = text.find_first_of("}\n");
    while (end != std::string_view::npos && text[end] == '}') {
        const std::size_t next = text.find_first_not_of(", ", end + 1);
        if (next != std::string_view::npos && text[next] == '{') {
            return std::exchange(text, text.substr(next)).substr(0, end + 1);
        }
        end = text.find_first_of("}\n", end + 1);
    }
    ++number;
    return std::exchange(text, text.substr(std::min(end, text.size() - 1) + 1)).substr(0, end);
}

} // namespace

std::vector<NumberedLine> plain_lines(std::string_view text) {
    const bool quoted_printable =
        contains(text, "event=3D") || contains(text, "config=3D") ||
        contains_ignoring_case(text, "Content-Transfer-Encoding: quoted-printable");
    std::vector<NumberedLine> lines;
    std::string pending;
    unsigned next_number = 1;
    while (!text.empty()) {
        const unsigned number = next_number;
        const std::string_view line = take_line(text, next_number);
        pending += line;
        if (quoted_printable && pending.ends_with('=') && !text.empty()) {
            pending.pop_back();
            continue;
        }
        std::string whole =
            without_terminal_marks(quoted_printable ? decode_quoted_printable(pending) : pending);
        // Bold marks open a word; -x '*' puts two stars inside one.
        const bool has_bold =
            whole.starts_with("**") || contains(whole, " **") || contains(whole, ">**");
        whole = with_plain_separators(has_bold ? replace_all(whole, "**", "") : whole);
        if (const std::string_view content = without_quote_marks(whole);
            !content.empty() && !content.starts_with("```")) {
            lines.push_back({number, std::string(content)});
        }
        pending.clear();
    }
    return lines;
}

} // namespace evcheck
