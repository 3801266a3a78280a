// C source as tokens, for the tools that keep their tables in C.
#pragma once

#include "eventdb/support/error.hpp"
#include "eventdb/support/text_file.hpp"

#include <span>
#include <vector>

namespace evcheck::c {

enum class TokenKind : unsigned char { name, number, string, punctuation, other };

struct Token {
    std::string_view text;          // in the file's own text, unless a macro pasted or quoted it
    const TextFile* file = nullptr; // where it is spelled: for a macro's token, the definition
    unsigned line = 0;
    TokenKind kind = TokenKind::other;
    bool starts_line = false;
    bool is_from_macro = false;

    Location location() const { return {file->name, line}; }
};

using Tokens = std::span<const Token>;

/// Without comments. The tokens point into `file`. Throws FileError for a comment without an end.
std::vector<Token> tokenise(const TextFile& file);

/// The place of the bracket that closes the one at `open`, or the size of `tokens`.
std::size_t closing_bracket(Tokens tokens, std::size_t open);

/// The pieces between the commas that stand outside all brackets.
std::vector<Tokens> split_at_commas(Tokens tokens);

/// The value of adjacent string literals; nothing if there is anything else but parentheses.
std::optional<std::string> string_value(Tokens tokens);

} // namespace evcheck::c
