#pragma once

#include "eventdb/support/text.hpp"

namespace evcheck {

/// The trimmed cells of one line, without the quotes that a spreadsheet may have added.
inline std::vector<std::string> csv_cells(std::string_view line, char separator) {
    std::vector<std::string> cells;
    cells.reserve(8);
    bool quoted = false;
    std::size_t start = 0;
    for (std::size_t at = 0; at <= line.size(); ++at) {
        if (at < line.size() && (line[at] != separator || quoted)) {
            quoted = quoted != (line[at] == '"');
            continue;
        }
        const std::string_view cell = line.substr(start, at - start);
        if (contains(cell, "\"")) {
            cells.emplace_back(trim(replace_all(cell, "\"", "")));
        } else {
            cells.emplace_back(trim(cell));
        }
        start = at + 1;
    }
    return cells;
}

} // namespace evcheck
