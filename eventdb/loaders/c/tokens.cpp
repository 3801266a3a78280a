#include "eventdb/loaders/c/tokens.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>
#include <array>

namespace evcheck::c {
namespace {

bool is_name_character(char c) {
    return is_alnum(c) || c == '_';
}

/// 0 if the line ends before the literal does.
std::size_t literal_length(std::string_view rest) {
    for (std::size_t i = 1; i < rest.size() && rest[i] != '\n'; i += rest[i] == '\\' ? 2 : 1) {
        if (rest[i] == rest[0]) {
            return i + 1;
        }
    }
    return 0;
}

Token token_at(std::string_view rest) {
    if (is_name_character(rest[0])) {
        const auto end = std::ranges::find_if_not(rest, is_name_character);
        return {.text = {rest.begin(), end},
                .kind = is_digit(rest[0]) ? TokenKind::number : TokenKind::name};
    }
    if (rest[0] == '"' || rest[0] == '\'') {
        const std::size_t length = literal_length(rest);
        return {.text = rest.substr(0, length > 0 ? length : rest.find('\n')),
                .kind = length > 0 && rest[0] == '"' ? TokenKind::string : TokenKind::other};
    }
    static constexpr std::array<std::string_view, 16> pairs{
        "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
        "->", "##", "|=", "&=", "+=", "-=", "++", "--"};
    const bool is_pair = std::ranges::find(pairs, rest.substr(0, 2)) != pairs.end();
    return {.text = rest.substr(0, is_pair ? 2 : 1), .kind = TokenKind::punctuation};
}

/// The length of the comment or spliced line end that opens `rest`, or 0.
std::size_t gap_length(std::string_view rest, const TextFile& file, unsigned line) {
    if (rest.starts_with("/*")) {
        const std::size_t end = rest.find("*/", 2);
        if (end == std::string_view::npos) {
            throw FileError({file.name, line}, "this comment has no end");
        }
        return end + 2;
    }
    if (rest.starts_with("//")) {
        return std::min(rest.find('\n'), rest.size());
    }
    const std::size_t next = rest[0] == '\\' ? rest.find_first_not_of(" \t", 1) : 0;
    return next > 0 && next < rest.size() && rest[next] == '\n' ? next + 1 : 0;
}

int nesting_change(const Token& token) {
    if (token.kind != TokenKind::punctuation) {
        return 0;
    }
    const char c = token.text[0];
    return c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
}

} // namespace

std::vector<Token> tokenise(const TextFile& file) {
    std::vector<Token> tokens;
    unsigned line = 1;
    bool starts_line = true;
    for (std::string_view rest = file.text; !rest.empty();) {
        std::size_t length = 1;
        if (rest[0] == '\n') {
            starts_line = true;
        } else if (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\f' || rest[0] == '\v') {
            length = 1;
        } else if (const std::size_t gap = gap_length(rest, file, line); gap > 0) {
            length = gap;
        } else {
            Token& token = tokens.emplace_back(token_at(rest));
            token.file = &file;
            token.line = line;
            token.starts_line = starts_line;
            starts_line = false;
            length = token.text.size();
        }
        line += static_cast<unsigned>(std::ranges::count(rest.substr(0, length), '\n'));
        rest.remove_prefix(length);
    }
    return tokens;
}

std::size_t closing_bracket(Tokens tokens, std::size_t open) {
    int depth = 0;
    for (std::size_t i = open; i < tokens.size(); ++i) {
        depth += nesting_change(tokens[i]);
        if (depth <= 0) {
            return i;
        }
    }
    return tokens.size();
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
    std::vector<Tokens> pieces;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        depth += nesting_change(tokens[i]);
        if (depth == 0 && tokens[i].text == ",") {
            pieces.push_back(tokens.subspan(start, i - start));
            start = i + 1;
        }
    }
    pieces.push_back(tokens.subspan(start));
    return pieces;
}

std::optional<std::string> string_value(Tokens tokens) {
    std::string value;
    for (const Token& token : tokens) {
        if (token.text == "(" || token.text == ")") {
            continue;
        }
        if (token.kind != TokenKind::string) {
            return std::nullopt;
        }
        for (std::size_t i = 1; i + 1 < token.text.size(); ++i) {
            const bool is_escaped = token.text[i] == '\\';
            const char c = token.text[is_escaped ? ++i : i];
            if (c != '\n') {
                value += is_escaped && c == 'n' ? '\n' : is_escaped && c == 't' ? '\t' : c;
            }
        }
    }
    return value;
}

} // namespace evcheck::c
