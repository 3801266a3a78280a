// Data files that give words their preferred spelling.
#pragma once

#include "eventdb/support/data_rows.hpp"
#include "validator/embedded.hpp"

namespace evcheck {

struct Respelling {
    std::string_view spelling;
    std::string_view preferred;
};

inline std::vector<Respelling> read_respellings(std::string_view file) {
    std::vector<Respelling> respellings;
    for (const DataRow& row : parse_data_rows(validator_data::text(file))) {
        respellings.push_back({row.text("spelling"), row.text("preferred")});
    }
    return respellings;
}

} // namespace evcheck
