#include "validator/names.hpp"

#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"
#include "validator/respellings.hpp"

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::size_t find_words(std::string_view key, std::string_view phrase, std::size_t from = 0) {
    for (std::size_t at = key.find(phrase, from); at != npos; at = key.find(phrase, at + 1)) {
        const std::size_t end = at + phrase.size();
        if ((at == 0 || key[at - 1] == '_') && (end == key.size() || key[end] == '_')) {
            return at;
        }
    }
    return npos;
}

bool are_opposites(std::string_view a, std::string_view b) {
    static const std::vector<DataRow> rows = parse_data_rows(validator_data::text("opposites.txt"));
    return std::ranges::any_of(rows, [&](const DataRow& row) {
        const std::vector<std::string_view> set = row.list(0);
        return std::ranges::count(set, a) != 0 && std::ranges::count(set, b) != 0;
    });
}

} // namespace

std::string common_key(std::string_view key) {
    static const std::vector<Respelling> respellings = read_respellings("synonyms.txt");
    std::string result(key);
    for (const auto& [from, to] : respellings) {
        for (std::size_t at = find_words(result, from); at != npos;
             at = find_words(result, from, at + to.size())) {
            result.replace(at, from.size(), to);
        }
    }
    return result;
}

std::string without_numbers(std::string_view name) {
    std::string result;
    for (const char c : name) {
        if (!is_digit(c)) {
            result += c;
        } else if (!result.ends_with('#')) {
            result += '#';
        }
    }
    return result;
}

bool has_words(std::string_view key, std::string_view phrase) {
    return find_words(key, phrase) != npos;
}

std::optional<std::uint64_t> number_after(std::string_view key, std::string_view word) {
    for (std::size_t at = key.find(word); at != npos; at = key.find(word, at + 1)) {
        std::string_view rest = key.substr(at + word.size());
        rest.remove_prefix(rest.starts_with('_') ? 1 : 0);
        if ((at == 0 || key[at - 1] == '_') && !rest.empty() && is_digit(rest.front())) {
            return parse_number(rest.substr(0, rest.find('_')));
        }
    }
    return std::nullopt;
}

bool names_contrast(std::string_view a, std::string_view b) {
    const std::vector<std::string_view> left = words(a, "_");
    const std::vector<std::string_view> right = words(b, "_");
    if (left.size() != right.size()) {
        return false;
    }
    const auto [here, there] = std::ranges::mismatch(left, right);
    if (here == left.end() || !std::equal(here + 1, left.end(), there + 1)) {
        return false;
    }
    return without_numbers(*here) == without_numbers(*there) || are_opposites(*here, *there);
}

} // namespace evcheck
