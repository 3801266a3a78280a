#include "eventdb/support/data_rows.hpp"

#include "eventdb/support/text.hpp"

#include <stdexcept>

namespace evcheck {

std::string_view DataRow::text(std::size_t column) const {
    return column < cells_.size() && cells_[column] != "-" ? cells_[column] : std::string_view{};
}

std::vector<std::string_view> DataRow::list(std::size_t column) const {
    return words(text(column), " ");
}

std::uint64_t DataRow::number(std::size_t column) const {
    if (text(column).empty()) {
        return 0;
    }
    if (const auto value = parse_number(text(column))) {
        return *value;
    }
    throw std::logic_error("built-in data holds '" + std::string(text(column)) + "' for a number");
}

std::vector<DataRow> parse_data_rows(std::string_view text) {
    std::vector<DataRow> rows;
    for (const std::string_view line : split(text, '\n')) {
        if (!line.empty() && line.front() != '#') {
            rows.emplace_back(split(line, '|'));
        }
    }
    return rows;
}

} // namespace evcheck
