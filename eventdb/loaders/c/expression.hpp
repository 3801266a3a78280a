// C's integer expressions, with the widths that they have on x86-64.
#pragma once

#include "eventdb/loaders/c/tokens.hpp"

#include <cstdint>
#include <functional>

namespace evcheck::c {

/// Something that this reader of C cannot give a value.
class Unreadable : public FileError {
public:
    Unreadable(const Token& token, const std::string& why)
        : FileError(token.location(), why), file(token.file), line(token.line), cause(why) {}

    const TextFile* file;
    unsigned line;
    std::string cause;
};

/// Each function may be empty, and gives nothing for a name that it does not know.
struct Scope {
    using Lookup = std::function<std::optional<std::uint64_t>(std::string_view)>;
    Lookup value;  // of a name; `a.b` and `a->b` ask for "b"
    Lookup length; // of an array; every other sizeof is 1, so that the usual quotient is right
    Lookup call;   // the result of a function, whatever its arguments
};

/// A negative value comes with its sign extended. Throws Unreadable; `tokens` must not be empty.
std::uint64_t evaluate(Tokens tokens, const Scope& scope);

} // namespace evcheck::c
