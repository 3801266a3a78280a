#include "eventdb/support/data_rows.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>
#include <stdexcept>

namespace evcheck {
namespace {

[[noreturn]] void refuse_data(std::string_view fault, std::string_view text) {
    throw std::logic_error("built-in data " + std::string(fault) + " '" + std::string(text) + "'");
}

} // namespace

bool DataRow::has(std::string_view column) const {
    return heading_ && std::ranges::any_of(*heading_, [&](std::string_view name) {
               return equals_ignoring_case(name, column);
           });
}

std::size_t DataRow::place(std::string_view column) const {
    for (std::size_t i = 0; heading_ && i < heading_->size(); ++i) {
        const std::string_view name = (*heading_)[i];
        if (name.size() == column.size() &&
            (name == column || equals_ignoring_case(name, column))) {
            return i;
        }
    }
    refuse_data("has no column", column);
}

std::size_t DataRow::place_among(std::string_view column,
                                 std::initializer_list<std::string_view> names) const {
    const auto* found = std::ranges::find(names, text(column));
    if (found == names.end()) {
        refuse_data("holds the unknown word", text(column));
    }
    return static_cast<std::size_t>(found - names.begin());
}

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
    refuse_data("holds for a number", text(column));
}

std::uint64_t DataRow::bits(std::string_view column) const {
    const auto numbers = parse_number_list(text(column));
    if (!numbers || std::ranges::max(*numbers) > 63) {
        refuse_data("holds for a list of bits", text(column));
    }
    std::uint64_t mask = 0;
    for (const unsigned bit : *numbers) {
        mask |= std::uint64_t{1} << bit;
    }
    return mask;
}

std::vector<DataRow> parse_data_rows(std::string_view text) {
    std::vector<DataRow> rows;
    std::shared_ptr<const DataRow::Cells> heading;
    const std::vector<std::string_view> lines = split(text, '\n');
    rows.reserve(lines.size());
    for (const std::string_view line : lines) {
        if (!line.empty() && line.front() != '#') {
            rows.emplace_back(split(line, '|'), heading);
        } else if (!heading && contains(line, "|")) {
            heading = std::make_shared<const DataRow::Cells>(split(line.substr(1), '|'));
        }
    }
    return rows;
}

} // namespace evcheck
