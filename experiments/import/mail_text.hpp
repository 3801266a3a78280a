#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

struct NumberedLine {
    unsigned number = 0;
    std::string text;
};

/// The lines that hold anything, without what mail, Markdown and terminals add: quote marks,
/// quoted-printable codes, bold marks and colours. Every typographic thousands separator becomes
/// an apostrophe.
std::vector<NumberedLine> plain_lines(std::string_view text);

} // namespace evcheck
