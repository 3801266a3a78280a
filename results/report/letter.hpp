// A bug report's text, apart from the form that it is sent in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evcheck {

enum class BlockKind {
    heading,
    paragraph,
    item,    // of a list; may have a label
    command, // words for a POSIX shell, each quoted already
    literal, // lines to show as they are
    patch,   // a unified diff, whose lines must not be changed
};

struct Block {
    BlockKind kind = BlockKind::paragraph;
    std::string text;
    std::string label;
    std::vector<std::string> parts; // of a command, a literal or a patch
};

struct Letter {
    std::string title;
    std::vector<Block> blocks;

    void heading(std::string text);
    void paragraph(std::string text);
    /// Adds nothing if `text` is empty.
    void item(std::string label, std::string text);
    void command(std::vector<std::string> words);
    void literal(std::vector<std::string> lines);
    void patch(std::string diff);
};

/// Markdown, with the title as its first line.
std::string render_issue(const Letter& letter);

/// Headers and plain text, with no line over 72 columns but a patch's.
std::string render_mail(const Letter& letter, std::string_view address);

} // namespace evcheck
