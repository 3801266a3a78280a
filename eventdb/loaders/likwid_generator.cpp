#include "eventdb/loaders/likwid_generator.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace evcheck::loaders {
namespace {

using Kind = GeneratedLine::Kind;

bool is_capital_or_digit(char c) {
    return is_digit(c) || (c >= 'A' && c <= 'Z');
}

/// One attempt at a pattern, from the end of its keyword.
class PatternCursor {
public:
    explicit PatternCursor(std::string_view rest) : rest_(rest) {}

    /// Capitals, digits and the characters of `more`.
    std::string_view take(std::string_view more) {
        return take_first(
            run_length([&](char c) { return is_capital_or_digit(c) || is_one_of(c, more); }));
    }

    /// A name that a number may follow without a space, and so leaves the '0' of "0x".
    std::string_view take_name() {
        return take_first(
            before_number(run_length([](char c) { return is_capital_or_digit(c) || c == '_'; })));
    }

    bool skip_spaces() {
        return !take_first(run_length([](char c) { return c == ' '; })).empty();
    }

    std::optional<std::uint64_t> take_hex(bool is_last) {
        if (!rest_.starts_with("0x")) {
            return std::nullopt;
        }
        rest_.remove_prefix(2);
        const std::size_t length =
            run_length([](char c) { return is_digit(c) || (c >= 'A' && c <= 'F'); });
        return parse_hex(take_first(is_last ? length : before_number(length)));
    }

private:
    template <typename Fits>
    std::size_t run_length(Fits fits) const {
        return static_cast<std::size_t>(std::ranges::find_if_not(rest_, fits) - rest_.begin());
    }

    std::size_t before_number(std::size_t length) const {
        return length > 0 && rest_.substr(length - 1).starts_with("0x") ? length - 1 : length;
    }

    std::string_view take_first(std::size_t length) {
        const std::string_view taken = rest_.substr(0, length);
        rest_.remove_prefix(length);
        return taken;
    }

    std::string_view rest_;
};

GeneratedLine match_event(PatternCursor cursor) {
    const std::string_view name = cursor.take("_");
    const auto code = cursor.skip_spaces() ? cursor.take_hex(true) : std::nullopt;
    const std::string_view counters = code && cursor.skip_spaces() ? cursor.take("|") : "";
    return counters.empty() ? GeneratedLine{} : GeneratedLine{Kind::event, name, {*code}, counters};
}

template <std::size_t Count>
GeneratedLine match_umask(PatternCursor cursor) {
    GeneratedLine line{Kind::umask, cursor.take_name()};
    while (line.numbers.size() < Count) {
        cursor.skip_spaces();
        const auto number = cursor.take_hex(line.numbers.size() + 1 == Count);
        if (!number) {
            return {};
        }
        line.numbers.push_back(*number);
    }
    return line;
}

GeneratedLine match_defaults(PatternCursor cursor) {
    const std::string_view name = cursor.take("_");
    cursor.skip_spaces();
    return {Kind::defaults, name, {}, cursor.take("x_=,")};
}

std::string corrected_number(std::string_view word) {
    const auto number = parse_number(word);
    if (!number) {
        return to_upper(word);
    }
    return starts_with_ignoring_case(word, "0x") ? "0x" + to_upper(word.substr(2))
                                                 : fmt::format("0x{:02X}", *number);
}

std::string corrected_options(std::string_view list) {
    std::vector<std::string> options;
    for (const std::string_view option : words(list, ",|")) {
        options.push_back(replace_all(to_upper(replace_all(replace_all(option, " ", ""), "\t", "")),
                                      "=0X", "=0x"));
    }
    return join(options, ",");
}

} // namespace

GeneratedLine generate_likwid_line(std::string_view line) {
    using Pattern = std::pair<std::string_view, GeneratedLine (*)(PatternCursor)>;
    if (line.starts_with('#')) {
        return {};
    }
    for (const auto& [keyword, match] :
         {Pattern{"EVENT_", match_event}, Pattern{"UMASK_", match_umask<3>},
          Pattern{"UMASK_", match_umask<1>}, Pattern{"DEFAULT_OPTIONS_", match_defaults}}) {
        for (std::size_t at = line.find(keyword); at != std::string_view::npos;
             at = line.find(keyword, at + 1)) {
            if (GeneratedLine found = match(PatternCursor(line.substr(at + keyword.size())));
                found.kind != Kind::nothing) {
                return found;
            }
        }
    }
    return {};
}

LineObstacle obstacle_in_likwid_line(std::string_view line) {
    const std::string_view text = trim(line.substr(0, line.find('#')));
    const auto parts = words(text);
    if (parts.empty()) {
        return {"a '#' that is not in the first column", "Move the '#' to the first column."};
    }
    if (parts[0] != to_upper(parts[0])) {
        return {"a lower-case letter in the name", "Write the names in upper case."};
    }
    if (PatternCursor(parts[0]).take("_") != parts[0]) {
        return {"punctuation in the name", "Replace the punctuation in names by '_'."};
    }
    if (contains(text, "\t")) {
        return {"a tab", "Replace the tabs by spaces."};
    }
    if (parts[0].starts_with("DEFAULT_OPTIONS_")) {
        if (parts.size() > 2 || contains(text, "|")) {
            return {"more than a comma between two options", "Separate options by a comma alone."};
        }
        return {"a lower-case letter", "Write the options in upper case."};
    }
    const bool is_event = parts[0].starts_with("EVENT_");
    for (std::size_t i = 1; i < (is_event ? std::min<std::size_t>(parts.size(), 2) : parts.size());
         ++i) {
        if (!parts[i].starts_with("0x")) {
            return {"a number without \"0x\"", "Write the numbers in hex, with \"0x\"."};
        }
        if (parts[i] != corrected_number(parts[i])) {
            return {"lower-case hex", "Write the hex digits in upper case."};
        }
    }
    if (is_event && parts.size() < 3) {
        return {"no counters"};
    }
    if (is_event) {
        return {"a space or a lower-case letter among the counters",
                "Write the counters in upper case, with only '|' between them."};
    }
    if (parts.size() == 3) {
        return {"two numbers instead of one or three", "Add 0x00 as the third number."};
    }
    return {"text that fits another kind of line"};
}

std::string correct_likwid_line(std::string_view line) {
    const std::string_view text = line.substr(0, line.find('#'));
    const auto parts = words(text);
    if (parts.empty()) {
        return std::string(line.substr(text.size()));
    }
    std::string name = to_upper(parts[0]);
    std::ranges::replace_if(name, [](char c) { return !is_alnum(c); }, '_');
    std::string corrected = std::string(line.begin(), parts[0].begin()) + name;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        corrected += replace_all({parts[i - 1].end(), parts[i].begin()}, "\t", " ");
        const std::string_view rest(parts[i].begin(), parts.back().end());
        if (name.starts_with("DEFAULT_OPTIONS_")) {
            corrected += corrected_options(rest);
            break;
        }
        if (name.starts_with("EVENT_") && i == 2) {
            corrected += replace_all(corrected_options(rest), ",", "|");
            break;
        }
        corrected += corrected_number(parts[i]);
    }
    corrected += name.starts_with("UMASK_") && parts.size() == 3 ? " 0x00" : "";
    return corrected.append(parts.back().end(), line.end());
}

} // namespace evcheck::loaders
