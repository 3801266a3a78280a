#pragma once

#include "eventdb/derived/formula.hpp"

namespace evcheck::derived {

enum class TokenKind { number, word, sign, end };

struct Token {
    TokenKind kind = TokenKind::end;
    std::string_view text;
};

/// Takes the next token off `rest`, as the dialect's own lexer would. Throws FormulaError.
Token take_token(std::string_view& rest, Dialect dialect);

} // namespace evcheck::derived
