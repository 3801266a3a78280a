#include "validator/commands/shell/edits.hpp"

#include "eventdb/support/text.hpp"
#include "validator/commands/shell/calls.hpp"

#include <algorithm>
#include <span>

namespace evcheck::commands::shell {
namespace {

using Pieces = std::span<const std::string>;

/// The old pieces from `from` to `to` give way to these.
struct Hunk {
    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<std::string> added;
};

/// By the longest common subsequence.
std::vector<Hunk> hunks_between(Pieces old, Pieces wanted) {
    const auto same =
        static_cast<std::size_t>(std::ranges::mismatch(old, wanted).in1 - old.begin());
    old = old.subspan(same);
    wanted = wanted.subspan(same);
    for (; !old.empty() && !wanted.empty() && old.back() == wanted.back();
         old = old.first(old.size() - 1)) {
        wanted = wanted.first(wanted.size() - 1);
    }
    constexpr std::size_t largest_table = 1 << 24;
    if (old.size() * wanted.size() > largest_table) {
        return {{same, same + old.size(), {wanted.begin(), wanted.end()}}};
    }
    std::vector common(old.size() + 1, std::vector<std::uint16_t>(wanted.size() + 1));
    for (std::size_t i = old.size(); i-- > 0;) {
        for (std::size_t j = wanted.size(); j-- > 0;) {
            common[i][j] = old[i] == wanted[j]
                               ? static_cast<std::uint16_t>(common[i + 1][j + 1] + 1)
                               : std::max(common[i + 1][j], common[i][j + 1]);
        }
    }
    std::vector<Hunk> hunks;
    for (std::size_t i = 0, j = 0; i < old.size() || j < wanted.size();) {
        if (i < old.size() && j < wanted.size() && old[i] == wanted[j]) {
            ++i;
            ++j;
            continue;
        }
        if (hunks.empty() || hunks.back().to != same + i) {
            hunks.push_back({same + i, same + i, {}});
        }
        if (j == wanted.size() || (i < old.size() && common[i + 1][j] >= common[i][j + 1])) {
            hunks.back().to = same + ++i;
        } else {
            hunks.back().added.push_back(wanted[j++]);
        }
    }
    return hunks;
}

/// Names and numbers whole, and every other byte alone.
std::vector<std::string> tokens_of(std::string_view text) {
    const auto is_name = [](char c) { return is_alnum(c) || c == '_' || c == '.' || c == '$'; };
    std::vector<std::string> tokens;
    if (const std::size_t letter = text.find_first_of("eg");
        text.starts_with('-') && !text.starts_with("--") && letter != std::string_view::npos) {
        tokens = {std::string(text.substr(0, letter + 1)),
                  ""}; // the option that a list is attached to
        text.remove_prefix(letter + 1);
    }
    for (const char c : text) {
        if (tokens.empty() || !is_name(c) || tokens.back().empty() ||
            !is_name(tokens.back().back())) {
            tokens.emplace_back();
        }
        tokens.back() += c;
    }
    return tokens;
}

/// In bytes. Blanks around what changes stay, since perf passes over them.
std::vector<Hunk> byte_hunks(const std::string& old, const std::string& wanted) {
    const std::vector<std::string> tokens = tokens_of(old);
    std::vector<std::size_t> starts{0};
    for (const std::string& token : tokens) {
        starts.push_back(starts.back() + token.size());
    }
    std::vector<Hunk> hunks = hunks_between(tokens, tokens_of(wanted));
    for (Hunk& hunk : hunks) {
        while (hunk.from < hunk.to && trim(tokens[hunk.from]).empty()) {
            ++hunk.from;
        }
        while (hunk.from < hunk.to && trim(tokens[hunk.to - 1]).empty()) {
            --hunk.to;
        }
        hunk = {starts[hunk.from], starts[hunk.to], {join(hunk.added, "")}};
    }
    std::erase_if(hunks,
                  [](const Hunk& hunk) { return hunk.from == hunk.to && hunk.added[0].empty(); });
    return hunks;
}

std::string quoted_at(const Origin& place, const std::string& text) {
    if (!place.bare || text.empty() || shell_quote(text) == text) {
        return text;
    }
    return place.in_single ? '"' + text + '"' : shell_quote(text);
}

class Editor {
public:
    explicit Editor(std::string_view script) : script_(script) {}

    void change(const Field& field, const std::string& wanted, bool is_list) {
        const std::vector<Origin>& origins = field.text.origins;
        const bool expanded = std::ranges::any_of(origins, &Origin::expanded);
        if (origins.empty() || (field.whole && expanded && !is_list)) {
            edits.insert({field.word.begin, field.word.end, quoted_at(field.word, wanted)});
            return;
        }
        const bool is_plain = !expanded && field.whole &&
                              std::ranges::all_of(origins, &Origin::bare) &&
                              field.word.end - field.word.begin == origins.size();
        if (is_plain && contains(wanted, "{")) {
            // The quotes go around the list, and not around the option that it is attached to.
            const std::size_t lead = wanted.starts_with("--")  ? wanted.find('=') + 1
                                     : wanted.starts_with('-') ? wanted.find('e') + 1
                                                               : 0;
            edits.insert({field.word.begin, field.word.end,
                          wanted.substr(0, lead) + quoted_at(field.word, wanted.substr(lead))});
            return;
        }
        std::vector<bool> kept(origins.size(), true);
        for (const Hunk& hunk : byte_hunks(field.text.bytes, wanted)) {
            replace(field, hunk);
            std::fill_n(kept.begin() + static_cast<std::ptrdiff_t>(hunk.from), hunk.to - hunk.from,
                        false);
        }
        for (std::size_t at = 0; at < origins.size(); ++at) {
            if (kept[at] && field.text.bytes[at] == '{' && origins[at].bare &&
                !origins[at].expanded) {
                edits.insert({origins[at].begin, origins[at].end, "\\{"});
            }
        }
    }

    void remove(const Field& field) {
        if (!field.whole) {
            replace(field, {0, field.text.bytes.size(), {""}});
            return;
        }
        std::uint32_t begin = field.word.begin;
        while (begin > 0 && (script_[begin - 1] == ' ' || script_[begin - 1] == '\t')) {
            --begin;
        }
        edits.insert({begin, field.word.end, ""});
    }

    /// `next` is null at the end of the command.
    void add_after(const Field& field, const Field* next, Pieces added) {
        const bool within =
            next != nullptr && next->word.end == field.word.end && !field.text.bytes.empty();
        const Origin& place = within ? field.text.origins.back() : field.word;
        std::string text;
        for (const std::string& word : added) {
            text += " " + quoted_at(place, word);
        }
        edits.insert({place.end, place.end, text});
    }

    std::set<Edit> edits;

private:
    void replace(const Field& field, const Hunk& hunk) {
        const std::vector<Origin>& origins = field.text.origins;
        const std::string& text = hunk.added.front();
        for (std::size_t at = hunk.from; at < hunk.to; ++at) {
            const bool is_first = at == hunk.from;
            if (is_first || origins[at].begin != origins[at - 1].begin) {
                edits.insert({origins[at].begin, origins[at].end,
                              is_first ? quoted_at(origins[at], text) : ""});
            }
        }
        if (hunk.from != hunk.to) {
            return;
        }
        // What is only added goes into the command itself, if it touches that anywhere.
        const bool at_start = hunk.from == 0;
        const bool at_end = hunk.from == origins.size();
        const bool follows = at_end || (!at_start && !origins[hunk.from - 1].expanded);
        Origin place = origins[follows ? hunk.from - 1 : hunk.from];
        if (place.expanded && field.whole && (at_start || at_end)) {
            place = field.word;
        }
        const std::uint32_t offset = follows ? place.end : place.begin;
        edits.insert({offset, offset, quoted_at(place, text)});
    }

    std::string_view script_;
};

} // namespace

bool has_bare_braces(const Field& field) {
    const std::string& bytes = field.text.bytes;
    const auto is_bare = [&](std::size_t at) {
        return field.text.origins[at].bare && !field.text.origins[at].expanded;
    };
    bool is_open = false;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        if (bytes[at] == '{' || bytes[at] == '}') {
            is_open = bytes[at] == '{' && is_bare(at);
        } else if (is_open && bytes[at] == ',' && is_bare(at)) {
            return true;
        }
    }
    return false;
}

std::set<Edit> edits_for(std::string_view script, const std::vector<Field>& fields,
                         const std::vector<std::string>& wanted,
                         const std::vector<std::string>& lists) {
    const auto is_list = [&](const Field& field) {
        return std::ranges::any_of(
            lists, [&](const std::string& list) { return field.text.bytes.ends_with(list); });
    };
    Editor editor(script);
    std::vector<bool> kept(fields.size(), true);
    for (const Hunk& hunk : hunks_between(values_of(fields), wanted)) {
        // Old and new words are paired from the end.
        Pieces added = hunk.added;
        std::size_t to = hunk.to;
        for (; to > hunk.from && !added.empty(); added = added.first(added.size() - 1)) {
            --to;
            editor.change(fields[to], added.back(), is_list(fields[to]));
        }
        for (std::size_t at = hunk.from; at < hunk.to; ++at) {
            kept[at] = false;
            if (at < to) {
                editor.remove(fields[at]);
            }
        }
        if (!added.empty() && hunk.from > 0) {
            editor.add_after(fields[hunk.from - 1],
                             hunk.from < fields.size() ? &fields[hunk.from] : nullptr, added);
        }
    }
    for (std::size_t at = 0; at < fields.size(); ++at) {
        if (kept[at] && is_list(fields[at]) && has_bare_braces(fields[at])) {
            editor.change(fields[at], fields[at].text.bytes, true);
        }
    }
    return std::move(editor.edits);
}

std::string edited_text(std::string_view script, const std::set<Edit>& edits, std::size_t begin,
                        std::size_t end) {
    std::string text;
    for (auto edit = edits.lower_bound({.begin = static_cast<std::uint32_t>(begin)});
         edit != edits.end() && edit->begin <= end; ++edit) {
        if (edit->begin >= begin && edit->end >= edit->begin && edit->end <= end) {
            text.append(script.substr(begin, edit->begin - begin)).append(edit->text);
            begin = edit->end;
        }
    }
    return text.append(script.substr(begin, end - begin));
}

} // namespace evcheck::commands::shell
