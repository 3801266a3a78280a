// The format of the small fact files under each data/ folder: one row per line, columns between
// '|', and '#' lines for comments. The first comment with a '|' names the columns.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

namespace evcheck {

/// A column goes by its name, in any letter case, or by its place. A name that the heading lacks
/// and a cell that does not hold what is asked for throw std::logic_error.
class DataRow {
public:
    using Cells = std::vector<std::string_view>;
    explicit DataRow(Cells cells, std::shared_ptr<const Cells> heading = {})
        : cells_(std::move(cells)), heading_(std::move(heading)) {}

    bool has(std::string_view column) const;
    /// Empty for a column past the end of the row or one that holds only "-".
    std::string_view text(std::size_t column) const;
    std::string_view text(std::string_view column) const { return text(place(column)); }
    /// The space-separated words of a column.
    Cells list(std::size_t column) const;
    Cells list(std::string_view column) const { return list(place(column)); }
    /// 0 for an empty column.
    std::uint64_t number(std::size_t column) const;
    std::uint64_t number(std::string_view column) const { return number(place(column)); }
    /// The bits of a list such as "0-3,8".
    std::uint64_t bits(std::string_view column) const;
    /// The enumerator that has the place of the cell's word in `names`.
    template <typename Enum>
    Enum choice(std::string_view column, std::initializer_list<std::string_view> names) const {
        return static_cast<Enum>(place_among(column, names));
    }

private:
    std::size_t place(std::string_view column) const;
    std::size_t place_among(std::string_view column,
                            std::initializer_list<std::string_view> names) const;

    Cells cells_;
    std::shared_ptr<const Cells> heading_;
};

/// The rows point into `text`.
std::vector<DataRow> parse_data_rows(std::string_view text);

} // namespace evcheck
