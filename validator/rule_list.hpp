// The table rules. Each lives in rules/ and has a section in docs/rules.md.
#pragma once

#include <span>
#include <string_view>

namespace evcheck {

class Catalog;
class Observations;

/// To tell which of two tables is wrong, rules of the second stage weigh what the first suspects.
enum class Stage { first, second };

struct Rule {
    std::string_view name;
    Stage stage = Stage::first;
    void (*check)(const Catalog&, Observations&) = nullptr;
    std::string_view summary;
};

/// Where several rules see one fault, the first of them reports it.
std::span<const Rule> table_rules();

} // namespace evcheck
