// A table's file, byte for byte, and changes to it.
#pragma once

#include "validator/finding.hpp"

#include <functional>
#include <set>

namespace evcheck::fix {

/// Why a correction cannot be written, worded to follow "left out: ".
class Unwritable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Puts `text` in the place of `length` bytes.
struct Splice {
    std::size_t offset = 0;
    std::size_t length = 0;
    std::string text;
    bool ends_entry = false; // of insertions at one place, those for the line above come first

    bool operator==(const Splice&) const = default;
    bool operator<(const Splice& other) const;
};

using Splices = std::set<Splice>;

/// Whether `splice` changes bytes that one of `others` changes in another way.
bool collides(const Splices& others, const Splice& splice);

class SourceText {
public:
    /// Throws Unwritable for a file that is no text of 8-bit characters and "\n" or "\r\n" lines.
    explicit SourceText(std::string path);
    SourceText(const SourceText&) = delete;
    SourceText& operator=(const SourceText&) = delete;

    std::string_view bytes() const { return bytes_; }
    unsigned lines() const { return static_cast<unsigned>(starts_.size() - 1); }
    /// From 1, and without its ending.
    std::string_view line(unsigned number) const;
    std::string_view line_ending() const;

    // A `part` is a view into bytes().
    unsigned line_of(std::string_view part) const;
    Splice replace(std::string_view part, std::string text) const;
    Splice append(std::string_view part, std::string text) const;
    /// Replaces only the words in which the line differs from `text`.
    Splice rewrite(unsigned number, std::string_view text) const;
    Splice insert_above(unsigned number, std::string_view text) const;
    Splice insert_below(unsigned number, std::string_view text) const;

    std::string patched(const Splices& splices) const;
    /// With three lines of context, as `git diff` gives them.
    std::vector<PatchHunk> hunks(const Splices& splices) const;

private:
    unsigned line_at_offset(std::size_t offset) const;
    std::string_view whole_lines(unsigned first, unsigned end) const;

    std::string path_;
    std::string bytes_;
    std::vector<std::size_t> starts_; // of each line, and the file's size
};

/// A unified diff of hunks that are in order of file and line. `name_of` gives a file's path in it.
std::string unified_diff(const std::vector<PatchHunk>& hunks,
                         const std::function<std::string(const std::string&)>& name_of);

/// Hexadecimal with "0x", with at least `digits` digits.
std::string hex_literal(std::uint64_t value, std::size_t digits, bool is_upper_case);

} // namespace evcheck::fix
