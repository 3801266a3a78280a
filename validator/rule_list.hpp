// The table rules. Each lives in rules/ and has a section in docs/rules.md.
#pragma once

#include <span>
#include <string_view>

namespace evcheck {

class Catalog;
class Observations;

/// The order in which rules run: a later stage weighs what the earlier ones suspect.
enum class Stage { within_table, between_generations, between_tables };

struct Rule {
    std::string_view name;
    Stage stage = Stage::within_table;
    void (*check)(const Catalog&, Observations&) = nullptr;
    std::string_view summary;
};

/// Where several rules see one fault, the first of them reports it.
std::span<const Rule> table_rules();

} // namespace evcheck
