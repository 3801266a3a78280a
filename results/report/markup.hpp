// Keeps text from tables and recordings text, whatever format it is put into.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

/// One line of valid UTF-8: line breaks become spaces, and control characters, direction overrides
/// and what XML forbids become '?'.
std::string one_line(std::string_view text);

/// Markdown that shows as the text itself, in a paragraph or a table cell, and on GitHub makes no
/// link, mention or reference.
std::string markdown_text(std::string_view text);
/// In code type, if it is an ordinary name or path.
std::string markdown_name(std::string_view name);
/// A fenced block that none of its lines can close.
std::string markdown_block(const std::vector<std::string>& lines);

/// Whether it has only the characters of event names and paths, and could not be an option.
bool is_ordinary_name(std::string_view name);

/// "a, b, c and 7 more".
std::string first_few(const std::vector<std::string>& items, std::size_t most);

} // namespace evcheck
