#include "validator/hints.hpp"

#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"

#include <algorithm>

namespace evcheck {
namespace {

struct HintWords {
    std::vector<std::string_view> in_name;
    std::string_view in_description;
};

const HintWords& words_of_hint(Hint hint) {
    static const std::vector<HintWords> all = [] {
        std::vector<HintWords> rows;
        std::ranges::transform(parse_data_rows(validator_data::text("hints.txt")),
                               std::back_inserter(rows), [](const DataRow& row) {
                                   return HintWords{row.list("in the name"),
                                                    row.text("description")};
                               });
        return rows;
    }();
    return all.at(static_cast<std::size_t>(hint));
}

} // namespace

const std::vector<std::string_view>& phrases_for(Hint hint) {
    return words_of_hint(hint).in_name;
}

bool hints_at(const Event& event, Hint hint) {
    const auto& [in_name, pattern] = words_of_hint(hint);
    return std::ranges::any_of(in_name,
                               [&](std::string_view part) { return contains(event.key, part); }) ||
           (!pattern.empty() && glob_matches(pattern, event.description));
}

} // namespace evcheck
