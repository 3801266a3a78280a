#include "eventdb/support/json_limits.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/json.hpp"

#include <fmt/core.h>

#include <vector>

namespace evcheck {
namespace {

// A parsed value takes up to about 100 bytes, and ordered_json finds a key by linear search.
constexpr std::size_t max_values = 4'000'000;
constexpr std::size_t max_members = 10'000;

/// The place of the quote that closes the string which opens at `open`, or else the text's end.
std::size_t closing_quote(std::string_view text, std::size_t open) {
    for (std::size_t at = text.find('"', open + 1); at != std::string_view::npos;
         at = text.find('"', at + 1)) {
        const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
        if (backslashes % 2 == 0) {
            return at;
        }
    }
    return text.size();
}

} // namespace

void check_json_limits(const TextFile& file) {
    std::vector<std::size_t> members;
    std::size_t values = 0;
    for (std::size_t at = find_json_start(file.text); at < file.text.size(); ++at) {
        const char c = file.text[at];
        if (c == ' ') {
            continue;
        }
        if (c == '"') {
            at = closing_quote(file.text, at);
            continue;
        }
        values += c == ',' || c == '{' || c == '[' ? 1 : 0;
        if (c == '{' || c == '[') {
            members.push_back(0);
        } else if ((c == '}' || c == ']') && !members.empty()) {
            members.pop_back();
        } else if (c == ':' && !members.empty()) {
            ++members.back();
        }
        const auto refuse_above = [&](std::size_t count, std::size_t limit, const char* what) {
            if (count > limit) {
                throw FileError({file.name, line_at(file.text, at)},
                                fmt::format("beyond the limit of {} {}", limit, what));
            }
        };
        refuse_above(members.size(), max_nesting, "levels of nesting");
        refuse_above(values, max_values, "JSON values");
        refuse_above(members.empty() ? 0 : members.back(), max_members, "keys in one object");
    }
}

} // namespace evcheck
