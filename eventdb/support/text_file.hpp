// Reads text as people save it. Every reader of user files starts here.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace evcheck {

/// Larger inputs are refused. The largest published table has under 4 MiB.
inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

/// Valid UTF-8 without a byte-order mark, with "\n" ending each line.
struct TextFile {
    std::string name;
    std::string text;
};

/// Takes UTF-8, UTF-16, UTF-32 or Latin-1 and any line ending; the path "-" is standard input.
/// Throws FileError for a file that is unreadable, empty, binary or too large.
TextFile read_text_file(const std::string& path);

/// The same for bytes that are already in memory.
TextFile decode_text(std::string name, std::string bytes);

/// The trimmed content of a small kernel file, or nothing if it cannot be read.
std::optional<std::string> read_kernel_value(const std::string& path);

/// The line, from 1, that holds the byte at `offset`.
unsigned line_at(std::string_view text, std::size_t offset);

} // namespace evcheck
