#pragma once

#include "eventdb/support/text.hpp"

namespace evcheck {

/// The trimmed cells of one line, without the quotes that a spreadsheet may have added.
inline std::vector<std::string> csv_cells(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    cells.reserve(8);
    bool quoted = false;
    for (const char c : line) {
        if (c == '"') {
            quoted = !quoted;
        } else if (c == separator && !quoted) {
            cells.emplace_back();
        } else {
            cells.back() += c;
        }
    }
    for (std::string& cell : cells) {
        cell = trim(cell);
    }
    return cells;
}

} // namespace evcheck
