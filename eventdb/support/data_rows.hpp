// The format of the small fact files under each data/ folder: one row per line, columns between
// '|', and '#' lines for headings and sources.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace evcheck {

class DataRow {
public:
    explicit DataRow(std::vector<std::string_view> cells) : cells_(std::move(cells)) {}

    /// Empty for a column past the end of the row or one that holds only "-".
    std::string_view text(std::size_t column) const;
    /// The space-separated words of a column.
    std::vector<std::string_view> list(std::size_t column) const;
    /// 0 for an empty column. Throws std::logic_error for one that is no number.
    std::uint64_t number(std::size_t column) const;

private:
    std::vector<std::string_view> cells_;
};

/// The rows point into `text`.
std::vector<DataRow> parse_data_rows(std::string_view text);

} // namespace evcheck
