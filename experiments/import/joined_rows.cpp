#include "experiments/import/joined_rows.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck {
namespace {

enum class PieceKind { heading, footer, csv_row, text_row, possible_row };

/// The words from `first` to before `end`. A row of text ends with its event.
struct Piece {
    PieceKind kind = PieceKind::text_row;
    std::size_t first = 0;
    std::size_t end = 0;

    bool is_text() const { return kind == PieceKind::text_row || kind == PieceKind::possible_row; }
};

class Paragraph {
public:
    /// The lines must outlive it.
    explicit Paragraph(std::span<const PerfLine> lines) {
        for (const PerfLine& line : lines) {
            const std::size_t first = words_.size();
            for (const std::string_view word : words(line.text)) {
                if (words_.size() > first && words_.back().ends_with("<not")) {
                    words_.back() = {words_.back().begin(), word.end()};
                } else {
                    words_.push_back(word);
                    numbers_.push_back(line.number);
                }
            }
        }
        for (std::size_t at = 0; at < words_.size();) {
            const std::optional<Piece> piece = piece_at(at);
            at = piece ? pieces_.emplace_back(*piece).end : at + 1;
        }
    }

    /// Several of perf's lines stand here, or one and the start of the next.
    bool is_run_together() const {
        const auto certain = std::ranges::count_if(
            pieces_, [](const Piece& piece) { return piece.kind != PieceKind::possible_row; });
        const bool has_row = std::ranges::any_of(pieces_, [](const Piece& piece) {
            return piece.is_text() || piece.kind == PieceKind::csv_row;
        });
        if (certain != 1 || pieces_.back().kind != PieceKind::text_row) {
            return certain > 1 && has_row;
        }
        const std::string_view next = word(pieces_.back().end);
        // Under -x ' ' two numbers follow the event.
        return is_interval_time(next) || is_cpu_scope(next) || is_group_scope(next) ||
               (looks_like_number(next) && !looks_like_number(word(pieces_.back().end + 1)) &&
                !word(pieces_.back().end + 1).ends_with('%'));
    }

    /// Whether a row of text starts inside a line, beside others.
    bool is_refilled() const {
        const auto is_certain = [](const Piece& piece) {
            return piece.kind == PieceKind::text_row;
        };
        return std::ranges::count_if(pieces_, is_certain) > 1 &&
               std::ranges::any_of(pieces_, [&](const Piece& piece) {
                   return is_certain(piece) && piece.first > 0 &&
                          numbers_[piece.first - 1] == numbers_[piece.first];
               });
    }

    void add_lines(std::vector<PerfLine>& lines, const std::string& file) const {
        std::size_t at = 0;
        for (std::size_t index = 0; index < pieces_.size(); ++index) {
            const Piece& piece = pieces_[index];
            if (piece.is_text() && at < piece.first && is_integer(word(piece.first - 1)) &&
                word(piece.first).substr(0, word(piece.first).find_first_of(".,")).size() == 3) {
                throw FileError({file, numbers_[piece.first]},
                                fmt::format("the line breaks were lost, and '{} {}' may be one "
                                            "number or two; put each row on a line of its own",
                                            word(piece.first - 1).substr(0, 20),
                                            printable(word(piece.first).substr(0, 20))));
            }
            add_prose(at, piece.first, lines);
            std::string text = text_of(piece.first, piece.end, piece.is_text() ? "  " : " ");
            const bool is_last = index + 1 == pieces_.size();
            const std::size_t next = is_last ? words_.size() : pieces_[index + 1].first;
            at = piece.is_text() ? take_tail(piece.end, next, text) : piece.end;
            lines.push_back({numbers_[piece.first], std::move(text), false});
        }
        add_prose(at, words_.size(), lines);
    }

private:
    std::string_view word(std::size_t at) const {
        return at < words_.size() ? words_[at] : std::string_view{};
    }

    std::string text_of(std::size_t first, std::size_t end, std::string_view gap) const {
        std::string text;
        for (std::size_t at = first; at < std::min(end, words_.size()); ++at) {
            text.append(at == first ? "" : gap).append(words_[at]);
        }
        return text;
    }

    void add_prose(std::size_t first, std::size_t end, std::vector<PerfLine>& lines) const {
        if (first < end) {
            lines.push_back({numbers_[first], text_of(first, end, " "), false});
        }
    }

    /// The PMU, the cgroup, the metric and the percentage. Returns where other text starts.
    std::size_t take_tail(std::size_t at, std::size_t end, std::string& row) const {
        if (at < end && word(at).starts_with('[') && word(at).ends_with(']')) {
            row.append("  ").append(word(at++));
        }
        const bool ends_row = at + 1 == end ? end < words_.size() : word(at + 1) == "#";
        if (at < end && ends_row && (may_be_event(word(at)) || word(at).starts_with('/'))) {
            row.append("  ").append(word(at++));
        }
        if (at < end && (word(at).starts_with('#') || word(at).starts_with('('))) {
            row.append("  # ").append(text_of(at, end, " ").substr(0, longest_perf_row / 2));
            return end;
        }
        return at;
    }

    std::optional<Piece> heading_at(std::size_t at) const {
        constexpr std::size_t most_words = 64;
        constexpr std::size_t started_words = 8; // # started on Fri Mar 6 12:00:00 2026
        if (word(at) == "#" && word(at + 1) == "started" && word(at + 2) == "on") {
            return Piece{PieceKind::heading, at, std::min(at + started_words, words_.size())};
        }
        if (word(at) != "Performance" || !is_heading(text_of(at, at + 4, " "))) {
            return std::nullopt;
        }
        std::size_t last = at + 3;
        while (last + 1 < words_.size() && last < at + most_words && !word(last).ends_with("':") &&
               !word(last).ends_with("):")) {
            ++last;
        }
        return Piece{PieceKind::heading, at, last + 1};
    }

    std::optional<Piece> footer_at(std::size_t at) const {
        const std::size_t unit = word(at + 1) == "+-" ? at + 3 : at + 1;
        if (word(unit) != "seconds" || !looks_like_number(word(at))) {
            return std::nullopt;
        }
        const std::size_t end = unit + (word(unit + 1) == "time" ? 3 : 2);
        return Piece{PieceKind::footer, at, std::min(end, words_.size())};
    }

    std::optional<Piece> csv_row_at(std::size_t at) const {
        constexpr std::size_t shortest = 20;
        const std::string_view text = word(at);
        if (words_.size() < 2 || text.size() < shortest || text.size() > longest_perf_row ||
            !(is_digit(text[0]) || contains("<SNC", text.substr(0, 1)))) {
            return std::nullopt;
        }
        const std::optional<PerfRow> row = parse_csv_row(text);
        return is_clear_row(row) && !row->running_percent.empty()
                   ? std::optional(Piece{PieceKind::csv_row, at, at + 1})
                   : std::nullopt;
    }

    std::optional<Piece> text_row_at(std::size_t first) const {
        constexpr std::size_t long_name = 12;
        std::size_t at = first + (is_interval_time(word(first)) ? 1 : 0);
        if (is_cpu_scope(word(at))) {
            ++at;
        } else if (is_group_scope(word(at))) {
            at += is_integer(word(at + 1)) && is_value(word(at + 2)) ? 2 : 1;
        }
        if (!is_value(word(at)) || (first > 0 && word(first - 1) == "#")) {
            return std::nullopt;
        }
        at += is_unit(word(at + 1)) ? 2 : 1;
        const std::string_view event = word(at);
        if (!looks_like_event(event) || has_open_terms(event)) {
            return std::nullopt;
        }
        const bool is_certain = at > first + 1 || has_whole_terms(event) ||
                                event.find_first_of("/_.-:") == std::string_view::npos ||
                                (contains(event, "_") && event.size() >= long_name);
        return Piece{is_certain ? PieceKind::text_row : PieceKind::possible_row, first, at + 1};
    }

    std::optional<Piece> piece_at(std::size_t at) const {
        for (const auto find : {&Paragraph::heading_at, &Paragraph::footer_at,
                                &Paragraph::csv_row_at, &Paragraph::text_row_at}) {
            if (const std::optional<Piece> piece = (this->*find)(at)) {
                return piece;
            }
        }
        return std::nullopt;
    }

    std::vector<std::string_view> words_;
    std::vector<unsigned> numbers_; // of each word's line
    std::vector<Piece> pieces_;
};

bool is_run_together(const PerfLine& line) {
    return !line.text.starts_with('{') && Paragraph({&line, 1}).is_run_together();
}

/// perf pads its columns, and what loses the line breaks loses the padding too.
bool may_be_refilled(const PerfLine& line) {
    return !contains(line.text, "  ") && !contains(line.text, "\t") && !contains(line.text, "{");
}

} // namespace

std::vector<PerfLine> part_joined_rows(std::vector<PerfLine> lines, const std::string& file) {
    std::vector<PerfLine> parted;
    for (std::size_t first = 0, end = 0; first < lines.size(); first = end) {
        end = first + 1;
        while (end < lines.size() && lines[end].follows && may_be_refilled(lines[end - 1]) &&
               may_be_refilled(lines[end])) {
            ++end;
        }
        const std::span<PerfLine> paragraph = std::span(lines).subspan(first, end - first);
        if (std::ranges::any_of(paragraph, is_run_together) ||
            (paragraph.size() > 1 && Paragraph(paragraph).is_refilled())) {
            Paragraph(paragraph).add_lines(parted, file);
        } else {
            std::ranges::move(paragraph, std::back_inserter(parted));
        }
    }
    return parted;
}

} // namespace evcheck
