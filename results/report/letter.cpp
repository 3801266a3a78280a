#include "results/report/letter.hpp"

#include "eventdb/support/text.hpp"
#include "results/report/markup.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::size_t mail_width = 72;

bool is_ascii(char c) {
    return static_cast<unsigned char>(c) < 0x80;
}

/// Where to cut an overlong word: after a separator if there is one, never inside a character.
std::size_t cut_point(std::string_view word, std::size_t room) {
    const std::size_t separator = word.find_last_of("/.:,_", room - 1);
    std::size_t length =
        separator != std::string_view::npos && separator > room / 2 ? separator + 1 : room;
    while (length > 1 && (static_cast<unsigned char>(word[length]) & 0xc0U) == 0x80) {
        --length;
    }
    return length;
}

std::string fill(std::string_view text, std::string_view lead, std::string_view indent) {
    const std::string line = one_line(text);
    std::string filled(lead);
    std::size_t column = lead.size();
    bool at_start = true;
    for (std::string_view word : words(line)) {
        while (!word.empty()) {
            const std::size_t room = mail_width - indent.size();
            const std::string_view piece =
                word.substr(0, word.size() > room ? cut_point(word, room) : word.size());
            if (column + (at_start ? 0 : 1) + piece.size() > mail_width) {
                filled += '\n';
                filled += indent;
                column = indent.size();
            } else if (!at_start) {
                filled += ' ';
                ++column;
            }
            filled += piece;
            column += piece.size();
            word.remove_prefix(piece.size());
            at_start = false;
        }
    }
    return filled + '\n';
}

/// Broken with backslashes, so that it can still be pasted. Inside a word no indent may follow.
std::string fill_command(const std::vector<std::string>& command) {
    constexpr std::size_t room = mail_width - 2;
    std::string filled = " ";
    std::size_t column = 1;
    for (std::string_view word : command) {
        if (column + 1 + word.size() > room && column > 1) {
            const std::string_view indent = word.size() + 4 > room ? "" : "    ";
            filled += " \\\n";
            filled += indent;
            column = indent.size();
        } else {
            filled += ' ';
            ++column;
        }
        while (column + word.size() > room) {
            filled += word.substr(0, room - column);
            filled += "\\\n";
            word.remove_prefix(room - column);
            column = 0;
        }
        filled += word;
        column += word.size();
    }
    return filled + '\n';
}

std::string mail_block(const Block& block) {
    switch (block.kind) {
    case BlockKind::heading:
        return fmt::format("{}\n{}\n", block.text, std::string(block.text.size(), '-'));
    case BlockKind::paragraph:
        return fill(block.text, "", "");
    case BlockKind::item:
        return fill(block.label.empty() ? block.text
                                        : fmt::format("{}: {}", block.label, block.text),
                    "* ", "  ");
    case BlockKind::command:
        return fill_command(block.parts);
    case BlockKind::patch:
        return block.parts.front();
    case BlockKind::literal:
        break;
    }
    std::string lines;
    for (const std::string& part : block.parts) {
        const std::string line = "  " + one_line(part);
        lines += line.size() <= mail_width ? line + '\n' : fill(line, "  ", "    ");
    }
    return lines;
}

std::string issue_block(const Block& block) {
    switch (block.kind) {
    case BlockKind::heading:
        return fmt::format("## {}\n", block.text);
    case BlockKind::paragraph:
        return markdown_text(block.text) + '\n';
    case BlockKind::item:
        return fmt::format("- {}{}\n",
                           block.label.empty() ? "" : "**" + markdown_text(block.label) + ":** ",
                           markdown_text(block.text));
    case BlockKind::command:
        return markdown_block({join(block.parts, " ")});
    case BlockKind::patch: {
        std::string fence = "```";
        while (contains(block.parts.front(), fence)) {
            fence += fence;
        }
        return fmt::format("{0}diff\n{1}{0}\n", fence, block.parts.front());
    }
    case BlockKind::literal:
        break;
    }
    return markdown_block(block.parts);
}

std::string body(const Letter& letter, std::string (*render)(const Block&)) {
    std::string text;
    BlockKind last = BlockKind::heading;
    for (const Block& block : letter.blocks) {
        text += block.kind == BlockKind::item && last == BlockKind::item ? "" : "\n";
        text += render(block);
        last = block.kind;
    }
    return text;
}

} // namespace

void Letter::heading(std::string text) {
    blocks.push_back({BlockKind::heading, std::move(text)});
}

void Letter::paragraph(std::string text) {
    blocks.push_back({BlockKind::paragraph, std::move(text)});
}

void Letter::item(std::string label, std::string text) {
    if (!text.empty()) {
        blocks.push_back({BlockKind::item, std::move(text), std::move(label)});
    }
}

void Letter::command(std::vector<std::string> words) {
    blocks.push_back({.kind = BlockKind::command, .parts = std::move(words)});
}

void Letter::literal(std::vector<std::string> lines) {
    blocks.push_back({.kind = BlockKind::literal, .parts = std::move(lines)});
}

void Letter::patch(std::string diff) {
    blocks.push_back({.kind = BlockKind::patch, .parts = {std::move(diff)}});
}

std::string render_issue(const Letter& letter) {
    return fmt::format("# {}\n{}", markdown_text(letter.title), body(letter, issue_block));
}

std::string render_mail(const Letter& letter, std::string_view address) {
    // A header is ASCII, and "=?" would open an encoded word that can hold anything (RFC 2047).
    std::string subject = one_line(letter.title);
    std::ranges::replace_if(subject, [](char c) { return !is_ascii(c); }, '?');
    std::string mail = fmt::format("To: {}\n{}", address,
                                   fill(replace_all(subject, "=?", "= ?"), "Subject: ", " "));
    // In a mailbox file, a line that starts with "From " starts the next mail.
    const std::string text = replace_all(body(letter, mail_block), "\nFrom ", "\nfrom ");
    if (!std::ranges::all_of(text, is_ascii)) {
        mail += "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
                "Content-Transfer-Encoding: 8bit\n";
    }
    return mail + text;
}

} // namespace evcheck
