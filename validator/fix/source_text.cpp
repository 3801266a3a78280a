#include "validator/fix/source_text.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace evcheck::fix {
namespace {

constexpr unsigned context_lines = 3;
constexpr std::size_t longest_patched_line = std::size_t{16} << 10U;

/// Each with its ending.
std::vector<std::string_view> lines_in(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

std::string marked(char mark, std::string_view text) {
    std::string result;
    for (const std::string_view line : lines_in(text)) {
        result.append(1, mark).append(line);
        result += line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n";
    }
    return result;
}

std::string spliced(std::string_view text, std::size_t start, Splices::const_iterator first,
                    Splices::const_iterator last) {
    std::string result;
    std::size_t done = 0;
    for (; first != last; ++first) {
        result.append(text.substr(done, first->offset - start - done)).append(first->text);
        done = first->offset - start + first->length;
    }
    return result.append(text.substr(done));
}

/// The lines from `first` to before `end` become `text`.
struct LineChange {
    unsigned first = 0;
    unsigned end = 0;
    std::string text;
};

LineChange without_equal_ends(unsigned first, std::string_view before, std::string_view after) {
    const std::vector<std::string_view> old_lines = lines_in(before);
    LineChange change{first, first + static_cast<unsigned>(old_lines.size())};
    const std::vector<std::string_view> new_lines = lines_in(after);
    std::size_t kept = 0;
    std::size_t end = new_lines.size();
    for (; change.first < change.end && kept < end && old_lines[kept] == new_lines[kept]; ++kept) {
        ++change.first;
    }
    for (; change.first < change.end && kept < end &&
           old_lines[change.end - first - 1] == new_lines[end - 1];
         --end) {
        --change.end;
    }
    for (; kept < end; ++kept) {
        change.text += new_lines[kept];
    }
    return change;
}

/// As git writes a name that a diff's header cannot hold as it is.
std::string header_name(std::string_view side, const std::string& name) {
    std::string escaped;
    for (const char c : name) {
        const auto byte = static_cast<unsigned char>(c);
        escaped +=
            byte < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
    }
    return escaped != name ? fmt::format("\"{}{}\"", side, escaped)
                           : fmt::format("{}{}{}", side, name, contains(name, " ") ? "\t" : "");
}

} // namespace

bool Splice::operator<(const Splice& other) const {
    return std::tie(offset, length, other.ends_entry, text) <
           std::tie(other.offset, other.length, ends_entry, other.text);
}

bool collides(const Splices& others, const Splice& splice) {
    const auto overlaps = [&](const Splice& other) {
        return other != splice && other.offset < splice.offset + splice.length &&
               splice.offset < other.offset + other.length;
    };
    const auto next = others.lower_bound(splice);
    return (next != others.end() && overlaps(*next)) ||
           (next != others.begin() && overlaps(*std::prev(next)));
}

SourceText::SourceText(std::string path) : path_(std::move(path)) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path_, ignored)) {
        throw Unwritable("the table is not a regular file");
    }
    const std::ifstream file(path_, std::ios::binary);
    std::ostringstream content;
    if (!(content << file.rdbuf())) {
        throw Unwritable("the file cannot be read again");
    }
    bytes_ = std::move(content).str();
    if (bytes_.find('\0') != std::string::npos || contains(replace_all(bytes_, "\r\n", ""), "\r")) {
        throw Unwritable("a patch needs a file in UTF-8 whose lines end in LF or CR LF");
    }
    starts_.push_back(0);
    for (const std::string_view each : lines_in(bytes_)) {
        if (each.size() > longest_patched_line) {
            throw Unwritable("a line has over 16 KiB, so a patch could not be reviewed");
        }
        starts_.push_back(starts_.back() + each.size());
    }
}

std::string_view SourceText::whole_lines(unsigned first, unsigned end) const {
    return bytes().substr(starts_.at(first - 1), starts_.at(end - 1) - starts_.at(first - 1));
}

std::string_view SourceText::line(unsigned number) const {
    if (number == 0 || number > lines()) {
        throw Unwritable("the file has no such line");
    }
    const std::string_view whole = whole_lines(number, number + 1);
    return whole.substr(0, whole.find_first_of("\r\n"));
}

std::string_view SourceText::line_ending() const {
    return whole_lines(1, 2).ends_with("\r\n") ? "\r\n" : "\n";
}

unsigned SourceText::line_at_offset(std::size_t offset) const {
    const auto after = std::ranges::upper_bound(starts_, offset);
    return std::min(static_cast<unsigned>(after - starts_.begin()), lines());
}

unsigned SourceText::line_of(std::string_view part) const {
    return line_at_offset(replace(part, "").offset);
}

Splice SourceText::replace(std::string_view part, std::string text) const {
    return {static_cast<std::size_t>(part.begin() - bytes().begin()), part.size(), std::move(text)};
}

Splice SourceText::append(std::string_view part, std::string text) const {
    return replace(part.substr(part.size()), std::move(text));
}

Splice SourceText::rewrite(unsigned number, std::string_view text) const {
    std::string_view old = line(number);
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(old, text).in1 - old.begin());
    const std::size_t start = old.substr(0, same).rfind(' ') + 1;
    old.remove_prefix(start);
    text.remove_prefix(start);
    for (std::size_t at = old.rfind(' ');
         at != std::string_view::npos && text.ends_with(old.substr(at)); at = old.rfind(' ')) {
        text.remove_suffix(old.size() - at);
        old = old.substr(0, at);
    }
    return replace(old, std::string(text));
}

Splice SourceText::insert_above(unsigned number, std::string_view text) const {
    return replace(line(number).substr(0, 0), fmt::format("{}{}", text, line_ending()));
}

Splice SourceText::insert_below(unsigned number, std::string_view text) const {
    const bool has_ending = whole_lines(number, number + 1).ends_with('\n');
    return {starts_.at(number), 0,
            fmt::format("{}{}{}", has_ending ? "" : line_ending(), text, line_ending()), true};
}

std::string SourceText::patched(const Splices& splices) const {
    return spliced(bytes_, 0, splices.begin(), splices.end());
}

std::vector<PatchHunk> SourceText::hunks(const Splices& splices) const {
    std::vector<PatchHunk> all;
    unsigned shown = 0; // the first line that the last hunk does not hold
    const auto close = [&] {
        if (!all.empty()) {
            all.back().text +=
                marked(' ', whole_lines(shown, std::min(shown + context_lines, lines() + 1)));
        }
    };
    for (auto next = splices.begin(); next != splices.end();) {
        const auto from = next;
        const unsigned first = line_at_offset(next->offset);
        unsigned end = first + 1;
        for (; next != splices.end() && line_at_offset(next->offset) < end; ++next) {
            end = line_at_offset(next->offset + next->length) + 1;
        }
        const std::string_view before = whole_lines(first, end);
        const LineChange change =
            without_equal_ends(first, before, spliced(before, starts_[first - 1], from, next));
        if (change.first == change.end && change.text.empty()) {
            continue;
        }
        if (all.empty() || change.first > shown + (2 * context_lines)) {
            close();
            shown = change.first - std::min(change.first - 1, context_lines);
            all.push_back({{path_, shown}});
        }
        all.back().text += marked(' ', whole_lines(shown, change.first)) +
                           marked('-', whole_lines(change.first, change.end)) +
                           marked('+', change.text);
        shown = change.end;
    }
    close();
    return all;
}

std::string unified_diff(const std::vector<PatchHunk>& hunks,
                         const std::function<std::string(const std::string&)>& name_of) {
    std::string diff;
    const std::string* file = nullptr;
    std::ptrdiff_t growth = 0;
    for (const PatchHunk& hunk : hunks) {
        if (file == nullptr || *file != hunk.location.file) {
            file = &hunk.location.file;
            growth = 0;
            const std::string name = name_of(*file);
            diff +=
                fmt::format("--- {}\n+++ {}\n", header_name("a/", name), header_name("b/", name));
        }
        const std::vector<std::string_view> lines = lines_in(hunk.text);
        const auto count = [&](char mark) {
            return std::ranges::count(lines, mark, [](std::string_view line) { return line[0]; });
        };
        diff += fmt::format("@@ -{},{} +{},{} @@\n{}", hunk.location.line, count(' ') + count('-'),
                            hunk.location.line + growth, count(' ') + count('+'), hunk.text);
        growth += count('+') - count('-');
    }
    return diff;
}

std::string hex_literal(std::uint64_t value, std::size_t digits, bool is_upper_case) {
    const std::string text = fmt::format("{:0{}x}", value, std::max<std::size_t>(digits, 1));
    return "0x" + (is_upper_case ? to_upper(text) : text);
}

} // namespace evcheck::fix
